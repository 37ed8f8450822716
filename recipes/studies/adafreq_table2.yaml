# --data holds a folder for each species. The paper's are elephants, seals, pigeons and pandas.
format: 1
title: "AdaFreq, Table 2: one model for several species"
seeds: [0, 1, 2]
overrides: {data.use: combined}
metrics: [test/*.mAP, test/*.rank1]
variants:
  TransReID: {recipe: baselines/transreid}
  CLIP-ReID: {recipe: baselines/clip_reid}
  AdaFreq: {recipe: adafreq}

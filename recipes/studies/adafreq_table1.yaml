# Give --data once for each data set.
format: 1
title: "AdaFreq, Table 1: methods compared"
seeds: [0, 1, 2]
metrics: [test.mAP, test.rank1, test.mINP]
variants:
  RotTrans: {recipe: baselines/rottrans}
  AGW: {recipe: baselines/agw}
  TransReID: {recipe: baselines/transreid}
  CLIP-ReID: {recipe: baselines/clip_reid}
  AdaFreq: {recipe: adafreq}

# Give --data once for each data set. Each of the last three rows adds a part to the one before.
format: 1
title: "AdaFreq, Table 4: ablation"
recipe: adafreq
seeds: [0, 1, 2]
metrics: [test.mAP, test.rank1, test.mINP]
variants:
  ViT: {recipe: baselines/vit}
  pure high frequency: {recipe: baselines/pure_hf}
  PHA: {recipe: baselines/pha}
  with mixed augmentation: {model.selector: null, losses.equilibrium.weight: 0}
  with selection: {losses.equilibrium.weight: 0}
  with equilibrium: {}

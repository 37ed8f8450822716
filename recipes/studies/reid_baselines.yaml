# The methods on CLIP are left out, since they need the extra `clip`; adafreq_table1 and 3 have them.
format: 1
title: AdaFreq and its baselines
seeds: [0, 1, 2]
metrics: [test.mAP, test.rank1, test.mINP]
variants:
  ViT: {recipe: baselines/vit}
  AdaFreq: {recipe: adafreq}
  Pure HF: {recipe: baselines/pure_hf}
  TransReID: {recipe: baselines/transreid}
  PHA: {recipe: baselines/pha}
  RotTrans: {recipe: baselines/rottrans}
  AGW: {recipe: baselines/agw}
  CAL: {recipe: baselines/cal}
  MetaBIN: {recipe: baselines/metabin}

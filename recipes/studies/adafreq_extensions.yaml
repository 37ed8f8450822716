format: 1
title: AdaFreq and its extensions
seeds: [0, 1, 2]
metrics: [test.mAP, test.rank1, test.mINP]
variants:
  AdaFreq: {recipe: adafreq}
  share of attention: {recipe: extensions/adafreq_share}
  rollout: {recipe: extensions/adafreq_rollout}

format: 1
title: DViT and its extensions
seeds: [0, 1, 2]
metrics: [test.top1, test.top5, val.top1, val.top5]
variants:
  DViT: {recipe: dvit_daf_b}
  scorer: {recipe: extensions/dvit_scorer}
  DAF before attention: {recipe: extensions/dvit_daf_before}
  DAF beside attention: {recipe: extensions/dvit_daf_beside}
  masked autoencoder first: {recipe: extensions/dvit_mae}
  high-frequency view: {recipe: extensions/dvit_frequency}

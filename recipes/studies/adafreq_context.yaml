# The photos need a place, a date or a side.
format: 1
title: Does AdaFreq gain from the context of a photo?
seeds: [0, 1, 2]
metrics: [test.mAP, test.rank1]
variants:
  AdaFreq: {recipe: adafreq}
  with context: {recipe: extensions/adafreq_context}

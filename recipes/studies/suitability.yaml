# On your own records: the same background and spatial folds for all three.
format: 1
title: Habitat suitability and its rivals
seeds: [0, 1, 2]
metrics: [cv.auc, cv.tss, cv.boyce, region.auc, warm.auc]
overrides: {observers.suitability.sites: 0}
variants:
  Maxent: {recipe: baselines/maxent}
  random forest: {recipe: baselines/random_forest}
  suitability: {recipe: suitability}

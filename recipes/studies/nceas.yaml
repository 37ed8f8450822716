# One region of the NCEAS benchmark, scored on its surveys. Each model is one fit to all records.
#   frame sweep nceas --data nceas/AWT data.crs=EPSG:28355 --out awt
format: 1
title: Habitat suitability on independent surveys
seeds: [0, 1, 2]
metrics: [test.auc, test.tss, test.boyce]
overrides: {evaluator.min_records: 1, observers: null, data.folds: 0}
variants:
  Maxent: {recipe: baselines/maxent}
  random forest: {recipe: baselines/random_forest, model.members.forest.trees: 200}
  suitability: {recipe: suitability}

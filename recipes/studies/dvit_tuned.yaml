# Each method has the best of six settings on the trees' val, which docs/results.md lists.
# Add data.position_km=0 for a study area of one city.
format: 1
title: DViT against rivals that are tuned as often
seeds: [0, 1, 2]
overrides:
  split_seed: 0
  model.context.position_frequency: 2
  losses.species: {use: cross_entropy, inputs: [logits, label], smoothing: 0.1}
metrics: [test.top1, test.top5, val.top1, val.top5]
variants:
  Dynamic MLP:
    recipe: baselines/dynamic_mlp
    model.test_views: quarter_turns
    train.optimizer.groups.head.lr: 2e-3
    augment.patch.transforms:
      Affine:
        {rotate: [-45, 45], translate_percent: [-0.04, 0.04], scale: [0.9, 1.1], border_mode: 2, p: 1}
      RandomBrightnessContrast: {brightness_limit: 0.1, contrast_limit: 0.1, p: 0.5}
  DViT:
    recipe: dvit_daf_a
    model: {test_views: quarter_turns, selector: {explore: 0.15}}
  context only:
    recipe: baselines/context_only
    model.context.dropout: 0.3

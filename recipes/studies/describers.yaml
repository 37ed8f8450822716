# What each part of the default search adds, on named photos with encounters. The last row reads the
# run that `frame run marks --data DATA --out my-marks` makes; `marks_ideas` ablates that training.
format: 1
title: The search, part by part
recipe: identify
overrides:
  observers: null
  profiles:
    smoke: {locator: {use: salient, backbone: &random {use: timm, name: test_vit, weights: random}}}
metrics: [test.across_encounters_rank1, test.across_encounters_mAP]
variants:
  default: {}
  no lines: {describers.lines: null, clues.lines: null, clues.lines_overlay: null}
  no blobs: {describers.blobs: null, clues.blobs: null, clues.blobs_overlay: null}
  no overlays: {clues.lines_overlay: null, clues.blobs_overlay: null}
  no embedding: {clues.look: null}
  no locator: {locator: none}
  AdaFreq's selector as locator:
    locator: {use: selected}
    profiles: {smoke: {locator.backbone: *random}}
  with ALIKED:
    describers.aliked: {use: aliked}
    clues.aliked: {use: votes, describer: aliked, strict: false}
    profiles: {smoke: {describers.aliked.weights: random}}
  with learning:
    describers.learnt: {use: learnt, run: my-marks}
    clues.learnt: {use: votes, describer: learnt, place: 0.24, strict: false}

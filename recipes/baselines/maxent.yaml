# Maxent by elapid, with the background, folds and measures of `suitability`.
# It needs: pip install 'frame-wildlife[rivals]'
extends: ../suitability.yaml
data: {home: false}
model:
  members:
    kernel: null
    forest: null
    network: null
    quadratic: null
    envelope: null
    maxent: {use: maxent}
  weights: null
  home_weights: null
  refit: false
  sites: null
  position: false
losses: null
train: &fit {epochs: 0, sampler: null, optimizer: null, schedule: null}

profiles:
  smoke:
    model:
      members: {kernel: null, forest: null, network: null, maxent: {background: 60}}
    train: *fit

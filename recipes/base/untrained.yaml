# A catalogue's pretrained model, scored with no training. Identification recipes are run on this.
extends: reid.yaml
sized_for: {heading: any, samples: 0, device: cpu}
data: {size: 140}
augment: null
model: {backbone: {blocks: null, frozen: null}}
train: {epochs: 0}

profiles:
  smoke:
    data: {photos: 4} # A search costs by the photo.
    train: {epochs: 0}

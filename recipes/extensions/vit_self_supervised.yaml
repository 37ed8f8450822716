# The ViT baseline after a stage that needs no names, in which two changed copies of a photo must
# find each other in the batch. Photos with no name take part in that stage alone. Give a folder of
# further ones as data.unlabelled=FOLDER. Where no photo has a name, set stages.finetune=null.
extends: ../baselines/vit.yaml
data: {unlabelled: true}
augment:
  twin:
    use: albumentations
    into: rgb_twin
    # Nothing is mirrored, since that would show the animal's other flank.
    transforms:
      Affine: {scale: [0.9, 1.5], rotate: [-20, 20], shear: [-10, 10], translate_percent: [-0.15, 0.15], p: 1}
      ColorJitter: {brightness: 0.4, contrast: 0.4, saturation: 0.4, hue: 0.05, p: 0.8}
      ToGray: {p: 0.3}
      GaussianBlur: {p: 0.3}
model: {view: rgb_twin}
losses:
  twins: {use: instance_contrast, inputs: [feature, view_feature]}
stages:
  pretrain:
    epochs: 6
    augment: [twin, photo, contrast]
    losses: [twins]
    sampler: {use: shuffle, batch_size: 32, batches: 10, unlabelled: true}
    optimizer: {use: adamw, lr: 1e-3, groups: {backbone: {lr: 1e-4}}}
  finetune:
    augment: [photo, contrast]
    losses: [identity, triplet]

profiles:
  smoke:
    stages:
      pretrain: {epochs: 1, sampler: {batch_size: 8, batches: 3}}
  paper:
    stages:
      pretrain:
        epochs: 50
        sampler: {batch_size: 128, batches: null}
        optimizer: {groups: {backbone: {lr: 3e-5}}}

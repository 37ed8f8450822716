# DViT after a masked-autoencoder stage on the data's own RGB and NIR patches. Rows of the table
# that have no species take part in that stage alone.
extends: ../dvit_daf_b.yaml
data: {unlabelled: true}
model:
  reconstruction: {stage: pretrain, keep: 0.25}
losses:
  pixels: {use: squared_error, inputs: [reconstruction, hidden_pixels]}
stages:
  pretrain:
    epochs: 2
    losses: [pixels]
    sampler: {use: shuffle, batch_size: 32, batches: 40, unlabelled: true}
  finetune:
    losses: [species]
    freeze: [model.decoders.*]

profiles:
  smoke:
    model: {reconstruction: {width: 32}}
    stages:
      pretrain: {epochs: 1, sampler: {batch_size: 8, batches: 3}}
  paper:
    model: {reconstruction: {width: 512, blocks: 8}}
    stages:
      pretrain:
        epochs: 100
        sampler: {batch_size: 128, batches: null}
        optimizer: {use: adamw, lr: 1.5e-4}
        schedule: {use: cosine, warmup: 0.05}

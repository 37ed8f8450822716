# AdaFreq that reads each photo's place, date and side, whichever the data has, through DViT's DAF.
# A detail that differs more between animals than within one, such as the side where each flank has
# its own name, helps in the test only if new photos come with it too.
extends: ../adafreq.yaml
data: {context: true}
model:
  block_fusion: {use: daf_b, rank: 16}
  context: {width: 64, blocks: 1, dropout: 0.1}
train:
  optimizer:
    groups:
      fusions: {lr: 3e-4} # They diverge at the rate of the necks.
  clip_norm: 1

profiles:
  paper:
    train: {optimizer: {groups: {fusions: null}}}

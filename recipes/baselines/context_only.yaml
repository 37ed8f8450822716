# Position and environment alone: what a model that sees images must beat.
extends: ../base/species.yaml
data: {size: 8} # The images go unused, but still decide which observations are kept.
augment: null
model: {use: context_only}
train: {optimizer: {groups: null}}

sizing:
  sets:
    when: {species: several}
    model: {head: {use: multi_label}}

profiles:
  smoke:
    data: {size: 8}
    model: {backbone: null}
    train: {optimizer: {groups: null}}
  paper:
    data: {size: 8}
    augment: null
    model: {backbone: null}

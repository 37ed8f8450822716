# GeoNet: the image's logits plus those of a context MLP. Not checked against its own paper.
extends: ../base/species.yaml
model:
  head: {use: geonet, hidden: [256, 128, 128]}

sizing:
  sets:
    when: {species: several}
    model: {head: {use: multi_label, context: {width: 128, blocks: 1, dropout: 0}}}

# Colour and near infrared, with a backbone each and no context.
extends: ../base/species.yaml
model:
  branches: [rgb, nir]

# AdaFreq whose embedding also reads the patches, and discounts what varies within an individual.
# Its training is unchanged, so a finished run gains this with `init=RUN train.epochs=0`.
extends: ../adafreq.yaml
model:
  whitening: {shrinkage: 1}

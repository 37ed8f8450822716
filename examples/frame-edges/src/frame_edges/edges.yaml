# AdaFreq, with wavelet details as its second view, patches chosen by their edges, and ArcFace.
extends: adafreq
augment:
  frequency: {use: wavelet_highpass, levels: 2}
model:
  selector: {use: edge_energy}
losses:
  identity: {use: arc_margin, inputs: [feature, label]}

# How a catalogue finds, describes and compares animals: see docs/matching.md.
format: 1
locator: salient
describers:
  lines: {use: lines, polarity: pale}
  blobs: {use: sift, points: 150, tilts: 4}
clues:
  look: {use: cosine}
  # Lines look alike, so each needs many neighbours, and its place on the body helps to tell them.
  lines: {use: votes, describer: lines, neighbours: 24, width: 32, read: 256, place: 0.24, strict: false}
  blobs: {use: votes, describer: blobs}
  lines_overlay: {use: overlay, describer: lines}
  blobs_overlay: {use: overlay, describer: blobs, shortlist: 10}

profiles:
  smoke:
    locator: none
    describers: {lines: {points: 120}, blobs: {points: 100, tilts: 0}}
    clues:
      lines: {shortlist: 5}
      blobs: {shortlist: 5}
      lines_overlay: {shortlist: 5}
      blobs_overlay: {shortlist: 5}

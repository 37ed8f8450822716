# The search that `--matcher` stands for: the nearest embeddings, checked pair by pair.
# The option replaces the matcher of `pairs`.
format: 1
locator: salient
clues:
  look: {use: cosine}
  pairs: {use: pairwise, matcher: sift, shortlist: 50}

profiles:
  smoke: {locator: none}

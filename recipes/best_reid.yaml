# The best that the parts make for individuals, chosen on held-out training identities: see
# docs/methods.md. `embedding_mAP` and `matched_mAP` are the scores without re-ranking.
extends: baselines/vit.yaml
model: {test_views: quarter_turns}
evaluator:
  matcher: {use: sift}
  shortlist: 20
  rerank: {neighbours: 10, expansion: 3, original: 0.3}

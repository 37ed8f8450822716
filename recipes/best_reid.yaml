# The best that the parts make for individuals, chosen on held-out training identities: see
# docs/methods.md. `embedding_mAP` and `matched_mAP` score each photo alone, without re-ranking.
extends: baselines/vit.yaml
data:
  locator: {use: salient, crops_up_to: 256} # A photo that small was cropped already.
model: {test_views: quarter_turns}
evaluator:
  marks: true
  pool_encounters: true
  rerank: {photos: train}

sizing:
  side_views: # The marks read the fine detail, so the embedding stays small.
    when: {heading: upright, device: cpu}
    augment: {photo: {transforms: {Affine: {scale: null}}}}
    data: {size: 112}
    model: {backbone: {blocks: 8, frozen: 5}}
    train: {epochs: 12, optimizer: {groups: {backbone: {lr: 3e-4}}}}

profiles:
  smoke:
    data: {locator: null, photos: 3} # A search costs by the photo.

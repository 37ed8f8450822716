from hashlib import sha256
from io import BytesIO
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
import torch
from kornia.feature import ALIKED
from pydantic import Field, PositiveInt

import frame
from frame_wildlife.search import Body, Marks

MODEL = "aliked-n16rot"
COMMIT = "683d7c65197395c0b3f01ebe76e1084a27e73a65"
URL = f"https://raw.githubusercontent.com/Shiaoming/ALIKED/{COMMIT}/models/{MODEL}.pth"
SHA256 = "ddf3abbf38e86f6a74540d214e1a9712c54b2d8551abc864542199f2347d7332"


class Aliked:
    """ALIKED's strongest `points` (Zhao et al. 2023), on the body at each of these `scales`.

    The weights are its makers', under the BSD 3-Clause licence. They are downloaded once, unless
    `file` has them. Random `weights` are for tests. Its points have no direction, so `votes` needs
    `strict: false`, and the animal must be about upright.
    """

    def __init__(
        self,
        *,
        points: PositiveInt = 400,
        scales: Annotated[list[Annotated[float, Field(ge=0.25, le=2)]], Field(min_length=1)] = [1],  # noqa: B006
        weights: Literal["pretrained", "random"] = "pretrained",
        file: Path | None = None,
    ) -> None:
        self.scales, self.signature = scales, f"aliked 1: {points} {scales} {weights}"
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            self.network = ALIKED(MODEL, points, detection_threshold=0).eval()
        if weights == "pretrained":
            self.network.load_state_dict(_makers_weights(file))

    @torch.no_grad()
    def describe(self, body: Body) -> Marks:
        colours = body.pixels - body.pixels[body.mask].mean(axis=0)
        even = (0.5 + 0.2 * colours / (colours[body.mask].std() + 2)).clip(0, 1).astype(np.float32)
        points, descriptors = [], []
        for scale in self.scales:
            size = np.maximum(32, scale * np.array(body.mask.shape[::-1])).round().astype(int)
            scaled = cv2.resize(even, size.tolist(), interpolation=cv2.INTER_AREA)
            (found,) = self.network(torch.from_numpy(scaled)[None].permute(0, 3, 1, 2))
            x, y = ((found.keypoints.numpy() + 0.5) / size * body.mask.shape[::-1] - 0.5).T
            inside = body.mask[y.round().astype(int), x.round().astype(int)]
            points.append(np.c_[x, y, 0 * x, 0 * x + 1 / scale][inside])
            descriptors.append(found.descriptors.numpy()[inside])
        return Marks(
            np.concatenate(points), (127 * np.concatenate(descriptors)).round().astype("i1")
        )


def _makers_weights(file: Path | None) -> dict[str, torch.Tensor]:
    """They are a pickle, so nothing is read unless it is their very file."""
    cached = frame.cache_folder("weights") / f"{MODEL}.pth"
    advice = f"download {URL}, and give it as the describer's `file` or save it as {cached}"
    try:
        if file is None and not cached.exists():
            frame.note(f"Fetching ALIKED's weights, under the BSD 3-Clause licence, from {URL}")
            cached.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(URL, str(cached), hash_prefix=SHA256, progress=False)
        content = (file or cached).read_bytes()
    except (OSError, RuntimeError) as error:
        raise frame.FrameError(f"cannot get ALIKED's weights ({error}); {advice}") from error
    if sha256(content).hexdigest() != SHA256:
        raise frame.FrameError(f"{file or cached} is not the file of ALIKED's makers; {advice}")
    return torch.load(BytesIO(content), map_location="cpu", weights_only=True)

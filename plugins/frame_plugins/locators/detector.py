"""Finding animals with a pretrained detector, and outlining them with a segmenter."""

from threading import Lock
from typing import Any

import numpy as np
import torch
from PIL.Image import Image
from torchvision.ops import nms

import frame
from frame_wildlife.nn import Animal

COCO_ANIMALS = (
    *("bird", "cat", "dog", "horse", "sheep", "cow"),
    *("elephant", "bear", "zebra", "giraffe", "animal"),
)
MASK_SIDE = 256
OVERLAP = 0.6


class DetectorLocator:
    """An object detector of transformers, by its name on Hugging Face or its folder.

    It tells touching animals apart, and empty scenes from full ones. A box counts where the
    probabilities of `classes` sum to `min_confidence`, since a species that the detector never saw
    is spread over several. The mask is the box, unless a `segmenter` of the SAM 2 family, such as
    facebook/sam2.1-hiera-tiny, outlines it: that takes seconds a photo without a GPU.
    """

    def __init__(
        self,
        *,
        model: str = "facebook/detr-resnet-50",
        classes: tuple[str, ...] = COCO_ANIMALS,
        min_confidence: frame.Fraction = 0.85,
        segmenter: str | None = None,
    ) -> None:
        self.model, self.segmenter = model, segmenter
        self.classes, self.min_confidence = classes, min_confidence
        self.signature = f"detector 1: {model} {segmenter} {min_confidence} {sorted(classes)}"
        self.device = frame.choose_device()
        self._loaded: dict[str, tuple[Any, Any]] = {}
        self._loading = Lock()

    @torch.inference_mode()
    def locate(self, photo: Image) -> list[Animal]:
        corners, confidences = self._detect(photo)
        if not len(corners):
            return []
        masks = self._outline(photo, corners) if self.segmenter else map(_filled, corners)
        animals = [
            Animal((x, y, right - x, bottom - y), mask if mask.any() else _filled(box), confidence)
            for box, mask, confidence in zip(corners, masks, confidences, strict=True)
            for x, y, right, bottom in [box.tolist()]
        ]
        return sorted(animals, key=_prominence, reverse=True)

    def _detect(self, photo: Image) -> tuple[np.ndarray, list[float]]:
        """Corners [N, 4] as fractions of the sides, and how sure each box is of an animal."""
        processor, model = self._load(self.model, "AutoModelForObjectDetection")
        names = model.config.id2label
        wanted = [number for number, name in names.items() if name.lower() in self.classes]
        if not wanted:
            raise frame.FrameError(
                f"{self.model} detects none of the locator's `classes`; choose among:"
                f" {', '.join(sorted(set(names.values())))}"
            )
        found = model(**processor(images=photo, return_tensors="pt").to(self.device))
        logits, boxes = found.logits[0].cpu(), found.pred_boxes[0].cpu()
        # DETR has one more class, for no object. Its successors score each class on its own.
        chances = logits.softmax(-1) if logits.shape[-1] > len(names) else logits.sigmoid()
        confidences = chances[:, wanted].sum(-1).clamp(max=1)
        centres, sides = boxes[:, :2], boxes[:, 2:]
        corners = torch.cat([centres - sides / 2, centres + sides / 2], -1).clamp(0, 1)
        kept = nms(corners, confidences, OVERLAP)
        kept = kept[confidences[kept] >= self.min_confidence]
        return corners[kept].numpy(), confidences[kept].tolist()

    def _outline(self, photo: Image, corners: np.ndarray) -> np.ndarray:
        processor, model = self._load(str(self.segmenter), "Sam2Model")
        boxes = (corners * (photo.size * 2)).tolist()
        inputs = processor(images=photo, input_boxes=[boxes], return_tensors="pt").to(self.device)
        return (model(**inputs, multimask_output=False).pred_masks[0, :, 0] > 0).cpu().numpy()

    def _load(self, name: str, family: str) -> tuple[Any, Any]:
        with self._loading:
            if name not in self._loaded:
                try:
                    import transformers
                except ImportError as error:
                    raise frame.FrameError(
                        "the locator 'detector' needs transformers; run: pip install"
                        " 'frame-wildlife[detector]'"
                    ) from error
                reader = "Sam2Processor" if family == "Sam2Model" else "AutoImageProcessor"
                try:
                    with torch.random.fork_rng(devices=[]), torch.inference_mode(False):
                        processor = getattr(transformers, reader).from_pretrained(name)
                        model = getattr(transformers, family).from_pretrained(
                            name, use_safetensors=True
                        )
                except (OSError, ValueError) as error:
                    reason = str(error).strip().partition("\n")[0]
                    raise frame.FrameError(
                        f"cannot load {name} ({reason}); the locator also takes a local folder"
                    ) from error
                self._loaded[name] = processor, model.to(self.device).eval()
            return self._loaded[name]


def _filled(corners: np.ndarray) -> np.ndarray:
    left, top, right, bottom = (corners * (MASK_SIDE - 1)).astype(int)
    mask = np.zeros((MASK_SIDE, MASK_SIDE), bool)
    mask[top : bottom + 1, left : right + 1] = True
    return mask


def _prominence(animal: Animal) -> float:
    x, y, width, height = animal.box
    return width * height * (1 - float(np.hypot(x + width / 2 - 0.5, y + height / 2 - 0.5)))

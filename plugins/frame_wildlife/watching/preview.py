"""One batch as the model gets it, as a picture: a row for each thing that is made of a sample."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple

import torch
from matplotlib.figure import Figure
from PIL import Image
from torch import Tensor

import frame
from frame_wildlife.reports.pictures import as_picture, with_attention, with_kept
from frame_wildlife.reports.redaction import Redactor
from frame_wildlife.reports.views import Gridded

MOST, INCHES, DPI = 32, 1.5, 130
SOFTWARE = "frame preview"

Rows = dict[str, list[Tensor]]
"""Under each caption, an image [C, H, W] of each sample."""


class Preview(NamedTuple):
    labels: list[str]
    rows: Rows


def draw_preview(
    recipe: Any,
    overrides: frame.Overrides = (),
    *,
    out: str | Path,
    data: str | Path | None = None,
    profile: str | None = None,
    stage: str | None = None,
    count: int = 8,
    overwrite: bool = False,
    plugins: frame.Plugins = (),
) -> Preview:
    """Draw the first `count` samples that the recipe would train on as a PNG, and give them."""
    if not 1 <= count <= MOST:
        raise frame.FrameError(f"give a count of samples from 1 to {MOST}")
    if Path(out).suffix.lower() != ".png":
        raise frame.FrameError(f"the picture is a PNG, so give --out a name in .png, not {out}")
    step = frame.first_step(
        recipe, overrides, data=data, profile=profile, stage=stage, plugins=plugins
    )
    frame.check_output(out, _is_ours, inputs=step.dataset.input_files(), overwrite=overwrite)
    watched = _Watched(step)
    samples = watched.batch["index"].tolist()[:count]
    rows = {caption: images[: len(samples)] for caption, images in watched.rows()}
    if not rows:
        raise frame.FrameError(f"the batch has no image to draw, only {', '.join(watched.batch)}")
    redactor, dataset = Redactor(), step.dataset
    labels = dataset.table.get(dataset.label_column)
    names = [f"{'' if labels is None else labels.iat[row]}" or "(no label)" for row in samples]
    files = dataset.names().iloc[samples, 0].astype(str)
    headings = [
        "\n".join(_short(redactor.name(text)) for text in pair)
        for pair in zip(names, files, strict=True)
    ]
    title = redactor.name(step.recipe["name"]) + ", on simulated data" * dataset.simulated
    with frame.atomic(Path(out)) as scratch:
        figure = _figure(title, headings, rows)
        figure.savefig(scratch, format="png", dpi=DPI, metadata={"Software": SOFTWARE})
    return Preview(names, rows)


class _Watched:
    """What the step's first batch went through."""

    def __init__(self, step: frame.Replay) -> None:
        self.model: Any = step.objective.model
        self.view = step.recipe["model"].get("view")
        self.batch: frame.Batch = {}
        self.outputs: frame.Batch = {}
        self._read: Rows = {}
        self._after: dict[str, Rows] = {}
        self._changed: set[tuple[str, str]] = set()
        step.objective.get_submodule("model").register_forward_hook(self._see_model)
        step.take(self._see_augmentation)

    def rows(self) -> Iterator[tuple[str, list[Tensor]]]:
        final = _images(self.batch)
        for key, images in (self._read or final).items():
            yield f"{key}, as read", images
        for name, results in self._after.items():
            changed = [key for key in results if (name, key) in self._changed]
            for key in changed or list(results)[:1]:
                yield f"{key}, after augment.{name}", results[key]
        if final and isinstance(self.model, Gridded):
            yield from self._selections(final, self.model.grid)

    def _selections(self, final: Rows, grid: frame.Grid) -> Iterator[tuple[str, list[Tensor]]]:
        first = getattr(self.model, "names", list(final))[0]
        if "attention" in self.outputs and self.outputs["attention"].shape[1:] == (grid.size,):
            pairs = zip(final[first], self.outputs["attention"].float(), strict=True)
            yield f"attention on {first}", [with_attention(*pair, grid) for pair in pairs]
        kept = {key: self.outputs.get(f"{key}_kept") for key in final}
        if "kept" in self.outputs:
            kept[self.view if self.view in final else first] = self.outputs["kept"]
        elif self.view in final:
            kept[self.view] = kept[first]
        for key, positions in kept.items():
            if positions is not None:
                pairs = zip(final[key], positions, strict=True)
                yield f"kept of {key}", [with_kept(*pair, grid) for pair in pairs]

    def _see_augmentation(self, name: str, augment: frame.Augmentation, given: frame.Batch) -> Any:
        result = augment(given)
        if next(iter(self._after), name) == name:
            _extend(self._read, given)
        _extend(self._after.setdefault(name, {}), result)
        self._changed |= {(name, key) for key in result if result[key] is not given.get(key)}
        return result

    def _see_model(self, _: Any, given: tuple[frame.Batch], outputs: frame.Batch) -> None:
        if not self.batch:
            self.batch, self.outputs = (
                {key: value.detach().cpu() for key, value in each.items()}
                for each in (given[0], outputs)
            )


def _images(batch: frame.Batch) -> Rows:
    """Of a batch, or of the single sample that an augmentation in the loader is given."""
    lone = "index" in batch and not batch["index"].ndim
    stacks = {key: value[None] if lone else value for key, value in batch.items()}
    return {
        key: list((stack / 255 if stack.dtype == torch.uint8 else stack).float().cpu().clone())
        for key, stack in stacks.items()
        if stack.ndim == 4
    }


def _extend(rows: Rows, batch: frame.Batch) -> None:
    for key, images in _images(batch).items():
        rows.setdefault(key, []).extend(images)


def _figure(title: str, headings: list[str], rows: Rows) -> Figure:
    size = (INCHES * len(headings) + 0.7, INCHES * len(rows) + 0.7)
    figure = Figure(figsize=size, layout="compressed")
    figure.suptitle(title, size=9, parse_math=False)
    grid = figure.subplots(len(rows), len(headings), squeeze=False)
    for (caption, images), line in zip(rows.items(), grid, strict=True):
        images, remark = _displayable(images)
        line[0].set_ylabel(fill(caption + remark, 24), fontsize=8, parse_math=False)
        for image, axes in zip(images, line, strict=False):
            axes.imshow(as_picture(image), interpolation="nearest")
            axes.set(xticks=[], yticks=[], frame_on=False)
    for heading, axes in zip(headings, grid[0], strict=True):
        axes.set_title(heading, size=7, parse_math=False)
    return figure


def _displayable(images: list[Tensor]) -> tuple[list[Tensor], str]:
    """What is far outside 0..1 would be drawn plain black or white, and so is stretched."""
    remark = "" if all(each.isfinite().all() for each in images) else " (not finite)"
    images = [each.nan_to_num(0, 0, 0) for each in images]
    low, high = min(float(each.min()) for each in images), max(float(each.max()) for each in images)
    if low > -0.1 and high < 1.1:
        return images, remark
    stretched = [(each - low) / max(high - low, 1e-12) for each in images]
    return stretched, f"{remark} (from {low:.3g} to {high:.3g})"


def _short(text: str) -> str:
    return text if len(text) < 26 else f"…{text[-24:]}"


def _is_ours(file: Path) -> bool:
    with Image.open(file) as picture:
        return picture.info.get("Software") == SOFTWARE

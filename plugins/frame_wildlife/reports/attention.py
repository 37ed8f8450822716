"""Where several runs look, on the same photos, as one picture."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from textwrap import fill
from typing import NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from PIL import Image
from torch import Tensor

import frame
from frame_wildlife.reports.comparison import run_names
from frame_wildlife.reports.contracts import Attending
from frame_wildlife.reports.pictures import as_picture, is_image, with_attention
from frame_wildlife.reports.redaction import Redactor
from frame_wildlife.reports.scoring import Names

MOST, INCHES, DPI = 32, 1.6, 140
SOFTWARE = "frame attention"


class Looked(NamedTuple):
    image: Tensor
    attention: Tensor
    """[rows, columns]"""


def draw_attention(
    *runs: frame.Run | str | Path,
    out: str | Path,
    data: str | Path | None = None,
    count: int = 6,
    overwrite: bool = False,
    plugins: frame.Plugins = (),
) -> dict[str, dict[str, np.ndarray]]:
    """Draw `count` test photos of the first run as a PNG, and below them each run's attention.

    Gives each map [rows, columns], by the run's name and then the photo's.
    """
    if not runs or not 1 <= count <= MOST:
        raise frame.FrameError(f"give one run or more, and a count of photos from 1 to {MOST}")
    if Path(out).suffix.lower() != ".png":
        raise frame.FrameError(f"the picture is a PNG, so give --out a name in .png, not {out}")
    loaded = [r if isinstance(r, frame.Run) else frame.load(r, plugins=plugins) for r in runs]
    inputs = chain.from_iterable(run.input_files(data) for run in loaded)
    frame.check_output(out, _is_ours, inputs=inputs, overwrite=overwrite)
    named = [Names(run.open(data, purpose="evaluate")) for run in loaded]
    photos = _chosen(named, count)
    given = [run.folder if isinstance(run, frame.Run) else Path(run) for run in runs]
    titles = run_names([run.folder for run in loaded], given)
    looks = {
        title: dict(_looks(run, names, photos))
        for title, run, names in zip(titles, loaded, named, strict=True)
    }
    redactor = Redactor.of_run(loaded[0], named[0].dataset)
    titled = dict(zip(_titles(loaded, redactor), looks.values(), strict=True))
    figure = _figure(titled, {photo: redactor.name(photo) for photo in photos})
    with frame.atomic(Path(out)) as scratch:
        figure.savefig(scratch, format="png", dpi=DPI, metadata={"Software": SOFTWARE})
    return {
        title: {photo: each.attention.numpy() for photo, each in row.items()}
        for title, row in looks.items()
    }


def _titles(runs: Sequence[frame.Run], redactor: Redactor) -> list[str]:
    """As their reports have them, and not by their folders. Namesakes are numbered in order."""
    given = (run.recipe["observers"].get("report", {}).get("title") for run in runs)
    titles = [redactor.name(t or run.recipe["name"]) for t, run in zip(given, runs, strict=True)]
    return [f"{t} ({at})" if titles.count(t) > 1 else t for at, t in enumerate(titles, 1)]


def _chosen(named: Sequence[Names], count: int) -> list[str]:
    first, *others = named
    splits = first.dataset.splits()
    split = "test" if "test" in splits else list(splits)[-1]
    everywhere = set(first.samples).intersection(*(other.samples for other in others))
    photos = [each for each in first.samples[first.varied_rows(split, 0)] if each in everywhere]
    if not photos:
        raise frame.FrameError("these runs have no photo in common; give them some with --data")
    return photos[:count]


@torch.no_grad()
def _looks(run: frame.Run, names: Names, photos: Sequence[str]) -> Iterator[tuple[str, Looked]]:
    model, rows = run.model, np.flatnonzero(np.isin(names.samples, photos))
    if not isinstance(model, Attending):
        raise frame.FrameError(
            f"{run.folder}: its model, {run.recipe['model']['use']}, gives no attention maps"
        )
    device = frame.device_of(run.model)
    for _, batch in frame.infer(run.model, names.dataset, rows, workers=0, registry=run.registry):
        maps = model.attention_maps({key: value.to(device) for key, value in batch.items()})
        images = next(value for value in batch.values() if is_image(value))
        for row, image, each in zip(batch["index"].tolist(), images, maps, strict=True):
            yield names.samples[row], Looked(image, each.float().cpu())


def _figure(looks: Mapping[str, Mapping[str, Looked]], photos: Mapping[str, str]) -> Figure:
    """`photos` gives the caption of each."""
    first = next(iter(looks.values()))
    rows = [("", {photo: each.image for photo, each in first.items()})]
    for title, row in looks.items():
        rows.append((title, {photo: _coloured(each) for photo, each in row.items()}))
    size = (INCHES * len(photos) + 0.5, INCHES * len(rows) + 0.3)
    figure = Figure(figsize=size, layout="compressed")
    grid = figure.subplots(len(rows), len(photos), squeeze=False)
    for (title, images), line in zip(rows, grid, strict=True):
        line[0].set_ylabel(fill(title, 24), fontsize=8, parse_math=False)
        for photo, axes in zip(photos, line, strict=True):
            axes.set(xticks=[], yticks=[], frame_on=False)
            if photo in images:  # Or else it could not be read, as `infer` has said.
                axes.imshow(as_picture(images[photo]))
    for name, axes in zip(photos.values(), grid[0], strict=True):
        axes.set_title(name if len(name) < 28 else f"…{name[-26:]}", size=7, parse_math=False)
    return figure


def _coloured(looked: Looked) -> Tensor:
    grid = frame.Grid(*looked.attention.shape)
    return with_attention(looked.image, looked.attention.flatten(), grid)


def _is_ours(file: Path) -> bool:
    with Image.open(file) as picture:
        return picture.info.get("Software") == SOFTWARE

"""Records in Weights & Biases."""

import os
from pathlib import Path
from typing import Any, Literal

from frame_plugins.observers.tracking import Tracker

os.environ.setdefault("WANDB_ERROR_REPORTING", "false")  # Or else it reports even when offline.
import wandb


class WeightsAndBiases(Tracker):
    """Send the recipe, each epoch's losses and scores, and the final scores to Weights & Biases.

    It sends no path, code, console output or description of your computer. With `mode: offline`
    the record stays under `wandb/` in the run's folder, for `wandb sync`. An option that is left
    out follows wandb's own settings, such as `WANDB_ENTITY`. Needs the extra `wandb`.
    """

    id_file = "wandb-id.txt"

    def __init__(
        self,
        *,
        project: str | None = None,
        entity: str | None = None,
        group: str | None = None,
        tags: tuple[str, ...] = (),
        mode: Literal["online", "offline"] | None = None,
        title: str = "",
    ) -> None:
        super().__init__(title)
        # Without a project, wandb would name one after the folder of the user's code.
        project = project or os.environ.get("WANDB_PROJECT") or "frame"
        self.options: dict[str, Any] = {"project": project, "entity": entity, "group": group}
        self.options |= {"tags": tags or None, "mode": mode}

    def open(self, folder: Path, known: str | None, name: str, recipe: dict[str, Any]) -> str:
        private = wandb.Settings(
            host="frame",
            console="off",
            save_code=False,
            disable_git=True,
            x_disable_meta=True,
            x_disable_stats=True,
            x_disable_machine_info=True,
            x_save_requirements=False,
            quiet=True,
        )
        self.run = wandb.init(
            dir=folder.absolute(),
            id=known,
            resume="allow" if known else None,
            reinit="create_new",
            name=name,
            config=recipe,
            settings=private,
            **self.options,
        )
        # Its own steps may only rise, and a resumed run can repeat an epoch.
        self.run.define_metric("*", step_metric="epoch")
        return self.run.id

    def log(self, epoch: int, values: dict[str, float]) -> None:
        self.run.log({"epoch": epoch, **values})

    def score(self, values: dict[str, float]) -> None:
        self.run.summary.update(values)

    def close(self, status: str) -> None:
        self.run.finish(exit_code=int(status != "finished"))

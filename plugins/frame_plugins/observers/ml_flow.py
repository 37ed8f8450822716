"""Records in MLflow."""

import os
import re
import time
from pathlib import Path
from typing import Any

import frame
from frame_plugins.observers.tracking import Tracker

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")  # Or else it reports to its makers.
import mlflow
from mlflow.entities import Metric, Param

STATUS = {"finished": "FINISHED", "failed": "FAILED", "interrupted": "KILLED"}


class MLflow(Tracker):
    """Send the recipe, each epoch's losses and scores, and the final scores to MLflow.

    `uri` is a tracking server or a database, and by default `MLFLOW_TRACKING_URI`, or else MLflow's
    own default. Give a password in MLflow's variables, since a recipe is made to be passed on. It
    sends no path or description of your computer. Needs the extra `mlflow`.
    """

    id_file = "mlflow-id.txt"

    def __init__(
        self, *, uri: str | None = None, experiment: str = "frame", title: str = ""
    ) -> None:
        super().__init__(title)
        if re.match(r"[\w+]+://[^/@]*:[^/@]*@", uri or ""):
            raise frame.FrameError(
                "the `uri` of mlflow holds a password, which the run's recipe would keep; give it"
                " in MLFLOW_TRACKING_URI instead"
            )
        self.uri, self.experiment = uri, experiment

    def open(self, folder: Path, known: str | None, name: str, recipe: dict[str, Any]) -> str:
        self.client = mlflow.MlflowClient(self.uri)
        if known:
            self.id = known
            self.client.update_run(known, status="RUNNING")
        else:
            self.id = self.client.create_run(self._experiment_id(), run_name=name).info.run_id
            keys = [Param(_allowed(key), str(value)) for key, value in recipe.items()]
            self.client.log_batch(self.id, params=keys)
        return self.id

    def log(self, epoch: int, values: dict[str, float]) -> None:
        now = int(time.time() * 1000)
        self.client.log_batch(
            self.id, [Metric(_allowed(k), v, now, epoch) for k, v in values.items()]
        )

    def score(self, values: dict[str, float]) -> None:
        self.log(0, values)

    def close(self, status: str) -> None:
        self.client.set_terminated(self.id, STATUS[status])

    def _experiment_id(self) -> str:
        try:
            return self.client.create_experiment(self.experiment)
        except mlflow.MlflowException:
            # Asking first would not do, since another job of a sweep may create it meanwhile.
            if found := self.client.get_experiment_by_name(self.experiment):
                return found.experiment_id
            raise


def _allowed(key: str) -> str:
    """MLflow refuses other signs, such as those of `loss (meta)`, and keys that look like paths."""
    return re.sub(r"[^\w\-. /]|\.(?=\.|/|$)|/(?=/|\.|$)", "_", key)[:250]

"""The Hugging Face Hub, or whatever `HF_ENDPOINT` names, as a place for runs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import frame

SOURCE = "hf-hub:"
CARD, RECIPE, WEIGHTS, METRICS = "model.json", "recipe.yaml", "model.safetensors", "metrics.json"
_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def fetch(name: str) -> Path:
    """The folder, in the hub's cache, of the model OWNER/NAME or OWNER/NAME@REVISION.

    Only a run's data files are fetched, so code that lies beside them never reaches this computer.
    """
    from huggingface_hub import errors, hf_hub_download

    repository, _, revision = name.partition("@")
    require_id(repository)
    with explained(f"cannot fetch {SOURCE}{name}"):
        try:
            folder = Path(hf_hub_download(repository, CARD, revision=revision or None)).parent
        except errors.EntryNotFoundError as error:
            if isinstance(error, errors.LocalEntryNotFoundError):  # The hub was not reached.
                raise
            raise frame.FrameError(
                f"{SOURCE}{name} is no model that frame has published, since it has no {CARD}. For"
                f" a pretrained backbone, set model.backbone.name={SOURCE}{name}"
            ) from error
        for file in (RECIPE, WEIGHTS):  # The folder is named for its commit.
            hf_hub_download(repository, file, revision=folder.name)
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(repository, METRICS, revision=folder.name)
    return folder.absolute()


def require_id(repository: str) -> None:
    if not _ID.fullmatch(repository):
        raise frame.FrameError(f"'{repository}' is no id of a model; write OWNER/NAME")


@contextmanager
def explained(failure: str) -> Iterator[None]:
    try:
        yield
    except frame.FrameError:
        raise
    except Exception as error:  # Those of the hub and of its HTTP client share no other base.
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = " ".join(str(error).split())[:300]
        if status in (401, 403, 404):
            reason = (
                f"the hub answers {status}. Check the name, and log in with `hf auth login` or"
                " HF_TOKEN, to an account that may use it."
            )
        raise frame.FrameError(f"{failure}: {reason}") from error

"""`frame publish`: a run's model on the hub."""

from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitOperationAdd, HfApi, errors

import frame
from frame_wildlife.sharing.bundle import write_bundle
from frame_wildlife.sharing.hub import CARD, SOURCE, explained, require_id


def publish(
    run: frame.Run | str | Path,
    repository: str,
    *,
    public: bool = False,
    dry_run: bool = False,
    replace: bool = False,
    plugins: frame.Plugins = (),
) -> str | None:
    """List a run's files that may be passed on, and upload them as the model OWNER/NAME.

    Gives the id of this revision, or None for a `dry_run`, which uses no network.
    """
    require_id(repository := repository.removeprefix(SOURCE))
    run = run if isinstance(run, frame.Run) else frame.load(run, plugins=plugins)
    with TemporaryDirectory(prefix="frame-publish-") as scratch:
        write_bundle(run, repository, Path(scratch))
        frame.load(scratch, plugins=run.registry.sources)  # As those who fetch it will.
        files = sorted(Path(scratch).iterdir())
        audience = "which anyone can read" if public else "which is private"
        print(f"{'Would upload' if dry_run else 'Uploading'} to {repository}, {audience}:")
        for file in files:
            print(f"  {file.name:18} {file.stat().st_size:>13,} bytes", flush=True)
        if labels := run.facts.get("labels"):
            print(f"{CARD} names {len(labels):,} classes, such as '{labels[0]}'.", flush=True)
        if dry_run:
            return None
        with explained(f"cannot publish {repository}"):
            return f"{SOURCE}{repository}@{_upload(files, repository, public, replace)}"


def _upload(files: list[Path], repository: str, public: bool, replace: bool) -> str:
    """In one commit, so that nobody fetches half of a model."""
    hub, private = HfApi(), not public
    try:
        known = hub.model_info(repository)
    except errors.RepositoryNotFoundError:
        hub.create_repo(repository, private=private)
    else:
        private, there = bool(known.private), {each.rfilename for each in known.siblings or ()}
        if not (private or public):
            raise frame.FrameError(
                f"{repository} exists and is public; add --public to publish there"
            )
        lost = there & {file.name for file in files}
        if lost and CARD not in there and not replace:
            raise frame.FrameError(
                f"{repository} holds no model of frame, and would lose its"
                f" {', '.join(sorted(lost))}; choose another name, or add --replace"
            )
    additions = [CommitOperationAdd(file.name, file) for file in files]
    commit = hub.create_commit(repository, additions, commit_message="Publish with frame")
    if public and private:
        hub.update_repo_settings(repository, private=False)
    return commit.oid

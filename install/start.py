"""Install frame if that is needed, and open its app. It needs Python, and nothing else.

    python install/start.py [WHAT frame app TAKES]

frame gets an environment of its own, in the folder .frame of your home folder, or in FRAME_HOME.
Deleting that folder removes it, and leaves your studies as they are.
"""

import hashlib
import os
import subprocess
import sys
import venv
from contextlib import suppress
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
LOCK = PROJECT / "install" / "requirements.txt"
# Not within the project: Windows limits a path to 260 letters, and some of torch's are long.
HOME = Path(os.environ.get("FRAME_HOME") or Path.home() / ".frame")
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def digest() -> str:
    """Of all that is installed, so that a newer download of frame takes its place."""
    folders = (PROJECT / name for name in ("frame", "plugins", "recipes"))
    files = [file for folder in folders for file in sorted(folder.rglob("*.*")) if file.is_file()]
    contents = (file.read_bytes() for file in (LOCK, *files) if file.suffix != ".pyc")
    return hashlib.sha256(b"".join([sys.version.encode(), *contents])).hexdigest()


def install() -> None:
    print(f"Installing frame into {HOME}. That takes some minutes, and the internet.", flush=True)
    venv.create(HOME, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--disable-pip-version-check"]
    for arguments in (["--prefer-binary", "-r", LOCK], ["--no-deps", "--force-reinstall", PROJECT]):
        if subprocess.run([*pip, *arguments]).returncode:
            sys.exit("frame was not installed. The lines above say why; you can try again.")


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this file must run on any Python, to say so
        sys.exit("frame needs Python 3.11 or later, from python.org.")
    stamp, wanted = HOME / "installed.txt", digest()
    if not stamp.is_file() or stamp.read_text() != wanted:
        install()
        stamp.write_text(wanted)
    with suppress(KeyboardInterrupt):
        sys.exit(subprocess.run([PYTHON, "-P", "-m", "frame", "app", *sys.argv[1:]]).returncode)


if __name__ == "__main__":
    main()

"""The figures of docs/performance.md but for the catalogue's, each in a process of its own.

python benchmarks/all.py DATA [NAME ...]    # DATA holds zebras/ and trees/
"""

import subprocess
import sys
from pathlib import Path

# Each script, and the data that it reads.
SCRIPTS = {
    "startup": [],
    "short_epochs": [],
    "engine": ["zebras"],
    "adafreq": ["zebras"],
    "fft": [],
    "token_dropping": [],
    "embedding": ["zebras"],
    "retrieval": [],
    "patches": ["trees"],
    "many_photos": ["zebras"],
    "review_app": [],
    "suitability_map": [],
}

if __name__ == "__main__":
    data, *names = sys.argv[1:] or sys.exit(__doc__)
    failed = []
    for name in names or SCRIPTS:
        script = Path(__file__).with_name(f"{name}.py")
        command = [sys.executable, script, *(Path(data, each) for each in SCRIPTS[name])]
        failed += [name] * bool(subprocess.run(command).returncode)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)

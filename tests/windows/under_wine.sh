#!/usr/bin/env bash
# Runs tests on Windows' own Python and wheels, under Wine: `make test-windows`.
# It needs root, debootstrap, micromamba and uv. FRAME_WINDOWS names the folder that keeps all it fetches.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
kept=${FRAME_WINDOWS:-$HOME/.cache/frame-windows}
packages=$kept/python/Lib/site-packages

# Debian 12's Wine 8 cannot load pydantic, so Wine 10 gets a Debian 13 of its own.
[ -e "$kept/root/usr/lib/wine" ] || debootstrap --variant=minbase --include=wine,wine64 trixie "$kept/root"
[ -e "$kept/python/python.exe" ] || CONDA_OVERRIDE_WIN=10 micromamba create -y -q -p "$kept/python" \
  --platform win-64 -c conda-forge python=3.12 ucrt vc14_runtime
install=(uv pip install -q --target "$packages" --python-version 3.12 --python-platform x86_64-pc-windows-msvc)
"${install[@]}" -r "$project/install/requirements.txt" pytest
"${install[@]}" --no-deps --reinstall "$project"

# This, and the variables below, make up for Wine. Windows needs none of them.
printf 'import cv2\ncv2.setNumThreads(0)\n' > "$packages/sitecustomize.py"
mkdir -p "$kept/root/python" "$kept/root/project/tests"
[ $# -gt 0 ] || set -- tests/windows tests/recapture

# The mounts and Wine's processes end with this namespace.
exec unshare --mount --pid --fork bash -ec '
  root=$1/root
  mount -t proc proc "$root/proc"
  mount --rbind /dev "$root/dev"
  mount --bind "$1/python" "$root/python"
  mount --bind -o ro "$2/tests" "$root/project/tests"
  shift 2
  chroot "$root" env -i -C /project HOME=/root PATH=/usr/bin LANG=C.UTF-8 WINEDEBUG=-all \
    WINEDLLOVERRIDES="mscoree,mshtml=;ucrtbase=n,b" KMP_AFFINITY=disabled OMP_NUM_THREADS=1 \
    wine /python/python.exe -m pytest -q -rs -p no:cacheprovider --import-mode=importlib \
    -o pythonpath=tests --rootdir . "$@" </dev/null 2>&1 | cat
  exit "${PIPESTATUS[0]}"
' - "$kept" "$project" "$@"

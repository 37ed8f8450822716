#!/bin/sh
# Double-click this on macOS, or run it on Linux. It installs frame the first time, and opens its app.
exec python3 "$(dirname "$0")/start.py" "$@"

"""The jobs' notes for a reader who has no terminal."""

import re

_COMMAND = re.compile(r"(?<!\S)--[a-z]|`frame |\bdata\.[a-z_]+=")


def without_commands(note: str) -> str:
    """Without the clauses of its first line that advise a command or an option."""
    first, *listed = note.split("\n")
    said, *rest = re.split(r"(?<=[.;]) ", first)
    kept = [clause for clause in rest if not _COMMAND.search(clause)]
    if len(kept) < len(rest):
        first = " ".join([said, *kept]).rstrip(".;:") + (":" if listed else ".")
    return "\n".join([first, *listed])

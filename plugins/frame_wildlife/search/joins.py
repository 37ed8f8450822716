"""Which other groups a group most likely belongs with, for a person to decide."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from frame_wildlife.search.answers import Candidate

POWER = 4
"""Matches add up at this power, so that many weak ones do not pass for a strong one."""


def offers(
    nearest: Mapping[str, Sequence[Candidate]], groups: Mapping[str, str], top: int
) -> dict[str, list[Candidate]]:
    """For each photo: its best match in its own group, and then that group's likeliest joins.

    `nearest` has each photo's matches, best first, and `groups` names each photo's group. All of a
    group's photos speak for a join, since a link may show in only one of their poses.
    """
    sizes = Counter(groups.values())
    links: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    best: dict[tuple[str, str], Candidate] = {}
    for photo, matches in nearest.items():
        for match in matches:
            ours, theirs = groups[photo], groups[match.photo]
            for one, other, shown in ((ours, theirs, match.photo), (theirs, ours, photo)):
                links[one][other] += match.score**POWER / math.sqrt(sizes[other])
                if (one, other) not in best or match.score > best[one, other].score:
                    best[one, other] = Candidate(other, shown, match.score)
    joins = {
        group: sorted(own.keys() - {group}, key=lambda other: (-own[other], other))[:top]
        for group, own in links.items()
    }

    def offered(photo: str) -> list[Candidate]:
        group = groups[photo]
        own = {groups[each.photo]: each for each in reversed(nearest[photo])}
        names = [group] * (group in own) + joins.get(group, [])
        return [own.get(n, best[group, n])._replace(identity=n) for n in names[:top]]

    return {photo: offered(photo) for photo in nearest}

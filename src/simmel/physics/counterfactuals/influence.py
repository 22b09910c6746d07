"""How an intervention's influence spreads through the contacts of the actual clip."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, NamedTuple

EventKind = Literal["contact", "teleport", "region"]


class Event(NamedTuple):
    """Two things met. `until` is later than `time` for a lasting contact."""

    time: float
    until: float
    first: str
    second: str
    kind: EventKind


def onsets(events: Iterable[Event], sources: Mapping[str, float], movers: Collection[str]) -> dict[str, float]:
    """When influence that starts from each source at its time reaches each movable body that it reaches at all.

    A fixed body can be a source, but never passes influence on. A region has none.
    """
    meetings = defaultdict(list)
    for event in events:
        if event.kind != "region":
            meetings[event.first].append((event, event.second))
            meetings[event.second].append((event, event.first))
    reached: dict[str, float] = {}
    frontier = sorted((time, name) for name, time in sources.items())
    while frontier:
        since, name = heapq.heappop(frontier)
        if name in reached:
            continue
        reached[name] = since
        for event, other in meetings[name]:
            if event.until >= since and other in movers:
                heapq.heappush(frontier, (max(since, event.time), other))
    return {name: since for name, since in reached.items() if name in movers}

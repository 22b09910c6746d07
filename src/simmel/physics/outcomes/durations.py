"""How long a run's events last, as a reader of its table would count it."""

import numpy as np

from simmel.physics.counterfactuals.influence import Event
from simmel.physics.world import World

_FLICKER = 2.5
"""In the stepped solver, a contact that is broken for fewer steps than this goes on."""


def with_spans(world: World, seed: int, events: list[Event]) -> list[Event]:
    """An entry into a region lasts until the body leaves, and a contact that holds in the last step until the end."""
    duration = world.stage.description.duration
    broken = world.layout.rigging or world.in_legs
    events = _stays(world, seed, joined(world, events) if broken else events)
    last = duration - 1.001 * world.step
    return [e._replace(until=duration) if e.kind == "contact" and e.until > max(e.time, last) else e for e in events]


def joined(world: World, events: list[Event]) -> list[Event]:
    """With each lasting contact in one piece."""
    gap = _FLICKER * world.step
    whole, latest = list[Event](), dict[tuple[str, str], int]()
    for event in events:
        index = latest.get(pair := (event.first, event.second))
        if index is not None and event.kind == "contact" and event.time < whole[index].until + gap:
            whole[index] = whole[index]._replace(until=max(event.until, whole[index].until))
        else:
            latest[pair] = len(whole)
            whole.append(event)
    return whole


def _stays(world: World, seed: int, events: list[Event]) -> list[Event]:
    """The engine logs only entries, but keeps the time of each pair's latest crossing."""
    pairs = list(dict.fromkeys((event.first, event.second) for event in events if event.kind == "region"))
    if not pairs:
        return events
    rows = [world.machine.history_row(world.histories[pair], "crossed") for pair in pairs]
    frames = world.trace(seed, range(1), world.ticks + 1, rows)[1].frames
    crossings = {pair: np.unique(frames[:, index]) for index, pair in enumerate(pairs)}
    intervention, duration = world.conditions.changes.intervention, world.stage.description.duration

    def stay(entry: Event) -> Event:
        times = crossings[entry.first, entry.second]
        end = intervention.time if {entry.first, entry.second} & set(intervention.remove) else duration
        return entry._replace(until=max(entry.time, float(times[times > entry.time].min(initial=end))))

    return [stay(event) if event.kind == "region" else event for event in events]

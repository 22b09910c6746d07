"""What acts on bodies without being one: pushes, scripts, links and forces. Each can be removed, and be a cause."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from simmel.physics.counterfactuals.influence import Event
from simmel.physics.engine.fields import Force
from simmel.physics.engine.records import Record
from simmel.physics.engine.stepped.state import Link, Push
from simmel.physics.forces import field_events
from simmel.physics.format.description import Description
from simmel.physics.format.things import Body
from simmel.physics.packing import Layout

_SCRIPT = ".script"


class Slot(NamedTuple):
    """One of the engine's records of a driver."""

    record: type[Record]
    place: int


def drivers_of(scene: Description) -> list[str]:
    return [
        *scene.pushes,
        *(name + _SCRIPT for name, body in scene.bodies.items() if body.script),
        *scene.links,
        *scene.forces,
    ]


def slots_of(layout: Layout, name: str) -> list[Slot]:
    """In the order of `Rigging`: a push has one for each of its bodies, and a script for each leg."""
    scene = layout.description
    if name in scene.forces:
        return [Slot(Force, sorted(scene.forces).index(name))]
    if name in scene.links:
        return [Slot(Link, sorted(scene.links).index(name))]
    owners = [push for push in sorted(scene.pushes) for _ in scene.pushes[push].bodies or layout.movers]
    owners += [body + _SCRIPT for body in (layout.rigging.driven[len(owners) :] if layout.rigging else ())]
    return [Slot(Push, place) for place, owner in enumerate(owners) if owner == name]


def dials_of(layout: Layout, name: str) -> Iterator[tuple[Slot, str, float]]:
    """What `change` varies, and by what unit: the strength of a push, script or force, and where a link is attached."""
    machine, template = layout.machine(()).machine, layout.template((), 1)
    for slot in slots_of(layout, name):
        if slot.record is Link:
            yield slot, "arm_a_0", layout.smallest_size
        for field in (field for field in slot.record.fields if field.startswith(("amount", "twist", "strength"))):
            if value := template[machine.row(*slot, field)]:
                yield slot, field, value


def reach_of(scene: Description, contacts: Sequence[Event]) -> Iterator[Event]:
    """When each driver acts on which body, as events along which influence can travel."""
    yield from field_events(scene, contacts)
    for name, link in scene.links.items():
        for first, second in [(link.bodies[0], link.bodies[-1]), *((name, body) for body in link.bodies)]:
            yield Event(0, link.until or scene.duration, first, second, "contact")
    for name, push in scene.pushes.items():
        for body in push.bodies or scene.movers:
            yield Event(push.time, push.time + push.duration, name, body, "contact")
    for event in contacts:
        if (carrier := scene.bodies.get(event.second)) and carrier.script and event.until >= _departure(carrier):
            yield event._replace(time=max(event.time, _departure(carrier)), second=event.second + _SCRIPT)


def _departure(body: Body) -> float:
    """When a body on a script first moves."""
    time = 0.0
    for waypoint in body.script or ():
        if waypoint.position not in (None, body.position) or waypoint.angle not in (None, body.angle):
            break
        time = waypoint.time
    return time

"""Packing a scene for the stepped solver: its bodies' parts, its links and its pushes."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.physics.engine import state
from simmel.physics.engine.machine import Array, Machine
from simmel.physics.engine.state import APPROACH, CONTACT, NEVER, OCCUPANCY, REGION, SOLID, TELEPORT, Clock
from simmel.physics.engine.stepped.assembly import Assembly
from simmel.physics.engine.stepped.state import Link, Part, Push, Rigid, Vertex
from simmel.physics.format.description import EITHER, INSIDE, NEAR, ON, PLACED, thing_of
from simmel.physics.format.shapes import Piece, bounds, frame_of, opening_of, origin_of, quaternion_of
from simmel.physics.format.things import Body, Form, Joint, Region, Shape, Spring

if TYPE_CHECKING:
    from simmel.physics.packing import Layout

_TICK = 0.1
"""The step is at most this share of the time in which gravity moves a body by about its size."""
_EASY_LAYERS, _MOST_BURDEN = 10, 3
"""Stacks of more layers than this, and mass ratios, shorten that step by up to this factor."""
_LONGEST_STEP = 0.02
_SUBSTEPS = 6
_LONE_SHARE = 1 / 3
"""The step of a ball that is alone, against that of a stack."""
_STRIDE, _TURN = 0.5, 0.2
"""At the speeds that the file gives, a body moves at most this many sizes in a tick, and turns at most this far."""
_THINNEST = 0.05
"""The step does not shorten further for a region that is thinner than this share of the smallest body."""
_PACE = 4
"""What a contact carries may grow by this many times a body's weight in a substep."""
_ROUGH, _FINE = 3, 0.003
"""The solver's tolerance in paces: for stacks and heaps, and for the rest, where a single impact decides more."""
_LEG = 5
"""A script that turns a body is cut into straight legs of at most this many degrees."""
_STILL, _PATIENCE = 1e-3, 1.5
"""Sleep needs speeds below the first of these for a time of the second, in units made of a size and gravity."""
_LIGHTER, _LIGHTEST = 100, 1e24
"""Each layer of a stack counts as this much lighter than the one below while its forces are found, up to a limit."""


class Rigging:
    """The last body is the ground, which has no parts and holds the ends of links that are tied to nothing else."""

    def __init__(self, layout: "Layout") -> None:
        self.layout, self.scene, self.dimension = layout, layout.description, layout.description.dimension
        self.ground = len(layout.names)
        self.pieces = [
            (name, piece) for name in layout.names if name in self.scene.bodies for piece in layout.solids[name].pieces
        ]
        self.pull = math.hypot(*self.scene.gravity)

    def _index(self, name: str | None) -> int:
        return self.ground if name is None else self.layout.index[name]

    def _own(self, name: str | None, point: Sequence[float] | Array) -> Array:
        """A point of the world, along a body's own axes from its centre."""
        if name is None:
            return np.array(point)
        return np.asarray(frame_of(self.scene.things[name], self.dimension).T @ (point - self.layout.centre(name)))

    @functools.cached_property
    def _links(self) -> list[tuple[str | None, str | None, dict[str, Any]]]:
        found = []
        for _, link in sorted(self.scene.links.items()):
            names: list[str | None] = [*link.bodies, None][:2]
            ends = _ends(link, [self.layout.centre(name) for name in link.bodies])
            (a, at_a), (b, at_b) = sorted(zip(names, ends, strict=True), key=lambda end: self._index(end[0]))
            values: dict[str, Any] = {"arm_a": self._own(a, at_a), "arm_b": self._own(b, at_b), "present": 1}
            values["until"] = getattr(link, "until", None) or NEVER
            if isinstance(link, Spring):
                length = math.dist(at_a, at_b) if link.length is None else link.length
                values |= {"rest_length": length, "stiffness": link.stiffness, "damping": link.damping}
            found.append((a, b, values))
        return found

    @functools.cached_property
    def _pushes(self) -> list[tuple[str, dict[str, Any]]]:
        return [*self._shoves(), *(leg for name in self.layout.scripted for leg in self._legs(name))]

    @property
    def driven(self) -> list[str]:
        """The body of each of the engine's pushes."""
        return [name for name, _ in self._pushes]

    def _shoves(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for _, push in sorted(self.scene.pushes.items()):
            for name in sorted(push.bodies or self.layout.movers):
                scale = push.duration if push.force else self.layout.mass(name) if push.velocity else 1
                amount = scale * np.array(push.force or push.velocity or push.impulse)
                arm = self._own(name, self.layout.centre(name) + (push.at or 0))
                yield name, {"time": push.time, "duration": push.duration, "amount": amount, "arm": arm, "present": 1}

    def _legs(self, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
        offset, body = self.layout.solids[name].centre, self.scene.bodies[name]
        for waypoint in (body.script or ()) if body.buttons else ():
            way = np.subtract(waypoint.position or (), origin_of(body, self.dimension))
            leg = {"time": 0, "duration": 0, "amount": way, "arm": self.layout.centre(name), "speed": waypoint.speed}
            yield name, leg | {"present": 1}
        for before, after in itertools.pairwise(() if body.buttons else _poses(body, self.dimension)):
            old, new = (frame_of(pose, self.dimension) for _, pose in (before, after))
            amount = np.subtract(after[1].position or (), before[1].position or ()) + (new - old) @ offset
            leg = {"time": before[0], "duration": after[0] - before[0], "amount": amount, "twist": _turn(new @ old.T)}
            yield name, leg | {"present": 1}

    @functools.cached_property
    def substeps(self) -> int:
        """One or two bodies make no stack, and gain more from finding contacts twice as often."""
        return 1 if self._lone_ball else _SUBSTEPS if len(self.layout.movers) > 2 else _SUBSTEPS // 2

    @property
    def _lone_ball(self) -> bool:
        """Its contacts are single points, which one pass solves. So it gains only from finding them often."""
        movers = [self.scene.bodies[name] for name in self.layout.movers]
        return len(movers) == 1 and not self._links and bool(movers[0].circle or movers[0].sphere)

    @functools.cached_property
    def step(self) -> float:
        layout, size, rates = self.layout, self.layout.smallest_size, [1 / _LONGEST_STEP]
        speeds, spins = (np.linalg.norm(layout.bodies[field], axis=1) for field in ("velocity", "rotation"))
        for name, push in self._pushes:
            if "speed" in push:
                speeds[layout.index[name]] = max(speeds[layout.index[name]], push["speed"])
                continue
            per_unit = 1 / layout.mass(name) if name in layout.movers else 1 / push["duration"]
            speeds[layout.index[name]] = max(speeds[layout.index[name]], np.linalg.norm(push["amount"]) * per_unit)
            spins[layout.index[name]] = max(spins[layout.index[name]], np.linalg.norm(push.get("twist", 0)) * per_unit)
        rates += [
            self._burden * math.sqrt(self.pull / size) / _TICK,
            speeds.max() / size / _STRIDE,
            spins.max() / _TURN,
        ]
        for a, b, link in self._links:
            give = 4 * sum(1 / layout.mass(name) for name in (a, b) if name in layout.movers)
            rates.append(math.sqrt(link.get("stiffness", 0) * give) + link.get("damping", 0) * give)
        share = _LONE_SHARE if self._lone_ball else self.substeps / _SUBSTEPS
        return float(min(share / max(rates), self._time_in_regions(speeds.max())))

    @functools.cached_property
    def _depths(self) -> Array:
        """How far down each thing starts, times the strength of gravity.

        A tool counts as being at the top of its area, so that all placements of it can share one step and one template.
        """
        depths = np.asarray(self.layout.bodies["position"][:, : self.dimension] @ self.scene.gravity)
        if self.scene.area and PLACED in self.layout.index:
            depths[self.layout.index[PLACED]] = np.multiply(self.scene.area, self.scene.gravity).min(axis=0).sum()
        return depths

    @property
    def _burden(self) -> float:
        """How much shorter the step must be where impulses settle slowly: in tall stacks, and under heavy bodies."""
        layout, movers = self.layout, self.layout.movers
        if not self.pull or not movers or self.substeps < _SUBSTEPS:
            return 1.0
        depths = self._depths[: len(movers)]
        lightness = layout.bodies["inverse_mass"][np.argsort(-depths)]
        noise = max(self.scene.noise_of(self.scene.bodies[name], "mass") for name in movers)
        ratio = (np.maximum.accumulate(lightness) / lightness).max() * math.exp(2 * noise)
        layers = 1 + np.ptp(depths) / self.pull / np.mean([2 * layout.solids[name].size for name in movers])
        return float(min(math.sqrt(ratio) * max(min(layers, len(movers)) / _EASY_LAYERS, 1), _MOST_BURDEN))

    def _time_in_regions(self, speed: float) -> float:
        """The least time in which a body could cross a region, even after a fall from the top of the scene."""
        layout, regions = self.layout, {**self.scene.regions, **self.scene.teleports}
        speed = math.sqrt(speed**2 + 2 * np.ptp(self._depths))
        size = layout.smallest_size
        depths = (layout.solids[name].size + size * (region.by == "overlap") for name, region in regions.items())
        return 2 * max(min(depths, default=math.inf), _THINNEST * size) / speed if speed else math.inf

    def _sensing_pieces(self, name: str, role: str) -> list[Piece]:
        """Along a thing's own axes: its centre, or else the region that it is or holds, or the way into that."""
        if role == "centre":
            return [Piece.ball(np.zeros(self.dimension), 0)]
        if name not in self.scene.bodies:
            return self.layout.solids[name].pieces
        if role == "region":
            return self.layout.interior(name)
        return [opening_of(self.scene.bodies[name]).placed(np.eye(2), -self.layout.solids[name].centre)]

    def _role(self, first: str, second: str) -> int:
        if second.startswith((ON, NEAR)):
            return CONTACT if second.startswith(ON) else APPROACH
        if second in self.scene.bodies:
            return SOLID
        return OCCUPANCY if EITHER in first else TELEPORT if self.layout.takes(second, first) else REGION

    def _sensors(self, histories: Mapping[tuple[str, str], int]) -> tuple[list[tuple[str, Piece]], Array, Array]:
        """All the pieces, with those of regions last; the watched pairs; and the pairs of pieces that regions test."""
        pieces, scene, sensors = list(self.pieces), self.scene, []
        watched: list[tuple[int, ...]] = []
        places: dict[tuple[str, str], range] = {}

        def parts(name: str, role: str) -> range:
            if (name, role) not in places:
                new = self._sensing_pieces(name, role)
                places[name, role] = range(len(pieces), len(pieces) + len(new))
                pieces.extend((name, piece) for piece in new)
            return places[name, role]

        def solid(name: str) -> list[int]:
            return [index for index, (owner, _) in enumerate(self.pieces) if owner == name]

        for (first, second), history in histories.items():
            role, other = self._role(first, second), thing_of(second)
            if role != SOLID:
                is_solid = other in scene.bodies and INSIDE + other not in (second, second.removeprefix(NEAR))
                by_centre = not is_solid and _takes_centres(scene.things[other])
                own = [i for name in first.split(EITHER) for i in (parts(name, "centre") if by_centre else solid(name))]
                theirs = solid(other) if is_solid else parts(other, "way in" if role == APPROACH else "region")
                sensors += [(a, b, len(watched)) for a, b in itertools.product(own, theirs)]
            watched.append((self._index(thing_of(first)), self._index(other), role, 0, history))
        return pieces, _table(watched, 5), _table(sensors, 3)

    def assembly(self, histories: Mapping[tuple[str, str], int]) -> tuple[Assembly, list[tuple[str, Piece]]]:
        layout, (pieces, watched, sensors) = self.layout, self._sensors(histories)
        counts = [0 if len(piece.corners) == 1 else len(piece.corners) for _, piece in pieces]
        firsts = np.cumsum([0, *counts]) * (self.dimension == 2)
        low, high = bounds([Piece.ball(at, 0) for at in [*map(layout.centre, layout.movers)] or [np.zeros(2)]])
        assembly = Assembly(
            dimension=self.dimension,
            bodies=self.ground + 1,
            moving=len(layout.movers) + len(layout.scripted),
            solid_parts=len(self.pieces),
            vertices=int(firsts[-1]),
            substeps=self.substeps,
            sweep_axis=int(np.argmax(high - low)),
            part_of=_table(list(zip([layout.index[name] for name, _ in pieces], firsts, counts, strict=False)), 3),
            link_ends=_table(
                [(self._index(a), self._index(b), "stiffness" not in link) for a, b, link in self._links], 3
            ),
            push_ends=_table(list(self._push_ends()), 3),
            watched=watched,
            sensors=sensors,
        )
        return assembly, pieces

    def _push_ends(self) -> Iterator[tuple[int, int, int]]:
        buttons = {name: iter(self.scene.bodies[name].buttons) for name in self.layout.scripted}
        for name, push in self._pushes:
            switched = "speed" in push
            yield self._index(name), self._index(next(buttons[name])) if switched else 0, switched

    def fill(self, machine: Machine, template: Array, pieces: list[tuple[str, Piece]], step: float) -> None:
        """Write what the stepped solver needs into a template."""
        self._fill_clock(machine.view(template, Clock), step)
        machine.view(template, state.Body)["present"][self.ground] = 1
        self._fill_rigids(machine.view(template, Rigid))
        parts = [
            {"own_centre": p.centre, "own_frame": p.frame.T, "half": p.half, "radius": p.radius} for _, p in pieces
        ]
        polygons = [piece for _, piece in pieces if len(piece.corners) > 1 and self.dimension == 2]
        for record, rows in (
            (Part, parts),
            (Link, [link[2] for link in self._links]),
            (Push, [push[1] for push in self._pushes]),
        ):
            for row, values in zip(machine.view(template, record), rows, strict=True):
                _write(row, values)
        if polygons:
            vertices = machine.view(template, Vertex)
            vertices["own_position"][:, :2] = np.concatenate([piece.corners for piece in polygons])
            vertices["own_normal"][:, :2] = np.concatenate([piece.normals for piece in polygons])

    def _fill_clock(self, clock: Array, step: float) -> None:
        scene, size = self.scene, self.layout.smallest_size
        typical = self.pull or size * (_TICK / step) ** 2
        clock["pace"] = _PACE * typical * step / self.substeps
        clock["tolerance"] = clock["pace"] * (_ROUGH if self.pull and self.substeps == _SUBSTEPS else _FINE)
        clock["bounce_threshold"] = max(scene.bounce_threshold or 0, self.pull * step, 1e-5 * size / step)
        stillness = min(_STILL * math.sqrt(self.pull / size), 0.05 / scene.duration) or _STILL / scene.duration
        clock["stillness"] = stillness * scene.sleep
        clock["patience"] = _PATIENCE * math.sqrt(size / self.pull) if self.pull else step
        plans = [push["time"] + push["duration"] for _, push in self._pushes] + [
            link[2]["until"] for link in self._links
        ]
        clock["busy_until"] = max((time + step for time in plans if time < NEVER), default=0)

    def _fill_rigids(self, rigids: Array) -> None:
        layout, movers = self.layout, len(self.layout.movers)
        rigids["orientation"][:, 0] = 1
        for rigid, name in zip(rigids, layout.names, strict=False):
            solid, thing = layout.solids[name], self.scene.things[name]
            values = {"own_inertia": solid.inertia, "own_inverse": np.linalg.inv(solid.inertia), "size": solid.size}
            _write(rigid, values | {"extent": solid.extent, "sticky": getattr(thing, "sticky", False)})
            if self.dimension == 3:
                rigid["orientation"] = quaternion_of(thing)
        rigids["lightness"] = 1
        if self.pull and movers:
            heights = self._depths[:movers] / -self.pull
            layers, masses = (
                (heights - heights.min()) / (2 * layout.smallest_size),
                1 / layout.bodies["inverse_mass"][:movers],
            )
            rate = min(math.log(_LIGHTER), math.log(_LIGHTEST) / max(layers.max(), 1))
            rigids["lightness"][:movers] = np.exp(rate * (layers - layers.max() / 2)) * masses / masses.mean()


def _takes_centres(region: Shape) -> bool:
    return region.by == "centre" if isinstance(region, Region) else not getattr(region, "interior", None)


def _ends(link: Joint | Spring, centres: list[Array]) -> list[Array]:
    if isinstance(link, Joint):
        return [np.array(link.at)] * 2
    return [np.array(end) for end in link.ends] if link.ends else centres


def _poses(body: Body, dimension: int) -> Iterator[tuple[float, Form]]:
    """A script goes evenly from each waypoint to the next, starting from where the file puts the body."""
    time, position, angles = 0.0, origin_of(body, dimension), _angles(body.angle)
    yield time, Form.model_construct(position=tuple(position), angle=tuple(angles))
    for waypoint in body.script or ():
        to = position if waypoint.position is None else np.array(waypoint.position)
        turn_to = angles if waypoint.angle is None else _angles(waypoint.angle)
        legs = max(1, math.ceil(np.abs(turn_to - angles).sum() / _LEG))
        moments = np.linspace(time, waypoint.time, legs + 1)
        places, turns = np.linspace(position, to, legs + 1), np.linspace(angles, turn_to, legs + 1)
        for moment, place, turn in zip(moments[1:], places[1:], turns[1:], strict=True):
            yield moment, Form.model_construct(position=tuple(place), angle=tuple(turn))
        time, position, angles = waypoint.time, to, turn_to


def _angles(angle: float | tuple[float, ...]) -> Array:
    return np.array(angle if isinstance(angle, tuple) else (0, 0, angle), float)


def _turn(frame: Array) -> Array:
    """A small rotation as its axis times its angle."""
    sines = (frame - frame.T) / 2
    axis = sines[[1], [0]] if len(frame) == 2 else sines[[2, 0, 1], [1, 2, 0]]
    return np.asarray(axis / np.sinc(np.arcsin(np.linalg.norm(axis)) / np.pi))


def _table(rows: Sequence[Sequence[Any]], width: int) -> Array:
    return np.array(rows, np.int64).reshape(-1, width)


def _write(record: Any, values: Mapping[str, Any]) -> None:
    """A vector fills the first of its slots."""
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            record[name][: value.size] = value.ravel()
        else:
            record[name] = value

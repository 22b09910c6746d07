"""From a scene's description to the engine's arrays."""

import functools
import math
import re
from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import IllegalError, SimmelError, located
from simmel.physics.engine import state
from simmel.physics.engine.geometry import separation
from simmel.physics.engine.machine import Array, Machine, layout_of
from simmel.physics.engine.state import REGION, SOLID, TELEPORT, Clock
from simmel.physics.forces import crossings_of, fields_step, fill_fields, ties_of
from simmel.physics.format.description import Description
from simmel.physics.format.shapes import Piece, Solid, bounds, depth, frame_of, interior_of, origin_of, solid_of
from simmel.physics.format.support import supports
from simmel.physics.format.things import Body, Region, Shape, Teleport
from simmel.physics.game_rigging import GameRigging
from simmel.physics.rigging import Rigging

MOST_TICKS = 1_000_000
_USUAL_STEP, _CROWDED_STEP, _CROWD = 0.05, 0.02, 20
"""Among more than `_CROWD` movable bodies a shorter step is faster, since fewer pairs are near in each."""
_FEWEST_TICKS = 100
_MOST_EXACT, _MOST_FALLING = 250, 4
"""The exact solver takes up to so many discs. Under gravity it is the default only for a few, as it is slow on piles.
"""
_SAG = 0.002
"""Gravity times the step squared is kept below this share of the smallest radius."""
_LARGEST_TURN = 0.25
"""The SD of one tick's heading noise, in radians, is kept below this."""
_LARGEST_DRAG = 0.1
STEPPED_TERMS = ("closest", "occupied", "touching")
_STEPPED_CALL = re.compile(rf"\b({'|'.join(STEPPED_TERMS)})\s*\(")

Watched = tuple[tuple[str, str], ...]


class Watching(NamedTuple):
    """The engine for a scene, the index of each watched pair's history, and for the stepped solver all its pieces."""

    machine: Machine
    histories: dict[tuple[str, str], int]
    pieces: list[tuple[str, Piece]]


@dataclass(frozen=True)
class Layout:
    """Where each thing is in the engine's state: movable bodies first, then those on a script, and then by name.

    So the order of a file cannot change even the rounding of a result.
    """

    description: Description
    _machines: dict[Watched, Watching] = field(default_factory=dict)
    _templates: dict[tuple[Watched, int], Array] = field(default_factory=dict)

    @functools.cached_property
    def movers(self) -> list[str]:
        return sorted(self.description.movers)

    @property
    def free(self) -> list[str]:
        """All that can be noisy, and pass influence on."""
        return self.movers + self.description.substances

    @functools.cached_property
    def scripted(self) -> list[str]:
        return sorted(name for name, body in self.description.bodies.items() if body.script)

    @functools.cached_property
    def names(self) -> list[str]:
        scene, moving = self.description, self.movers + self.scripted
        return moving + sorted(scene.bodies.keys() - moving) + sorted({**scene.regions, **scene.teleports})

    @functools.cached_property
    def index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @functools.cached_property
    def rigging(self) -> Rigging | None:
        """What the stepped solver needs, if the scene uses that."""
        scene = self.description
        beyond = _beyond_exact(scene)
        if beyond and scene.solver == "exact":
            raise SimmelError(
                "solver: the exact one takes only discs among fixed discs and boxes in the plane, "
                f"but the scene has {beyond}"
            )
        if scene.solver == "game":
            return GameRigging(self)
        pile = any(scene.gravity) and len(self.movers) > _MOST_FALLING and not scene.solver and scene.recording is None
        return Rigging(self) if beyond or pile or scene.solver == "stepped" else None

    @functools.cached_property
    def solids(self) -> dict[str, Solid]:
        scene, found = self.description, {}
        for section in ("bodies", "regions", "teleports"):
            for name, thing in getattr(scene, section).items():
                with located(f"{section}.{name}"):
                    found[name] = solid_of(thing, scene.dimension, _approximation(scene, thing))
                    if getattr(thing, "interior", None):
                        interior_of(thing)
        return found

    @functools.cached_property
    def supports(self) -> list[tuple[str, str]]:
        """Each movable body, paired with each body that it rests on at the start."""
        return supports(self)

    @property
    def size_field(self) -> str:
        """Where the solver in use keeps half of a body's least width."""
        return "size" if self.rigging else "radius"

    def centre(self, name: str) -> Array:
        """Where a thing's centre of mass starts."""
        return np.asarray(self.bodies["position"][self.index[name], : self.description.dimension])

    def mass(self, name: str) -> float:
        body = self.description.bodies[name]
        return body.mass or self.description.material_of(body, "density") * self.solids[name].volume

    def placed(self, name: str) -> list[Piece]:
        """A thing's pieces where they start."""
        frame = frame_of(self.description.things[name], self.description.dimension)
        return [piece.placed(frame, self.centre(name)) for piece in self.solids[name].pieces]

    def interior(self, name: str) -> list[Piece]:
        """The pieces of the region that a body carries or holds, along its own axes from its centre of mass."""
        pieces = interior_of(self.description.bodies[name])
        return [piece.placed(np.eye(2), -self.solids[name].centre) for piece in pieces]

    @functools.cached_property
    def bodies(self) -> Array:
        """The engine's `Body` records at the start, with no noise and apart from what depends on the step."""
        scene, records = self.description, np.zeros(len(self.names), layout_of(state.Body))
        things, axes = scene.things, slice(scene.dimension)
        for record, name in zip(records, self.names, strict=True):
            thing, offset = things[name], self.solids[name].centre
            record["position"][axes] = origin_of(thing, scene.dimension)
            if offset.any():
                record["position"][axes] += frame_of(thing, scene.dimension) @ offset
            record["radius"], record["present"] = thing.circle or thing.sphere or 0, 1
            if isinstance(thing.angle, float):
                record["angle"], (record["cos"], record["sin"]) = math.radians(thing.angle), _cos_and_sin(thing.angle)
            record["half_width"], record["half_height"] = (side / 2 for side in (thing.box or (0, 0))[:2])
            record["by_centre"] = isinstance(thing, Region) and thing.by == "centre"
            if isinstance(thing, Teleport):
                record["exit"][axes] = thing.exit
            if isinstance(thing, Body):
                self._pack_body(record, name, thing)
        records["bounced_at"] = records["jumped_at"] = records["impact_at"] = -1
        return records

    def _pack_body(self, record: Any, name: str, body: Body) -> None:
        scene = self.description
        record["friction"], record["restitution"] = (
            scene.material_of(body, key) for key in ("friction", "restitution")
        )
        record["marked"] = name in (scene.noise.leaving_bodies or scene.bodies)
        if body.fixed:
            return
        mass, inertia = self.mass(name), self.solids[name].inertia[0, 0]
        if not mass * inertia > 1e-100:
            raise SimmelError(
                f"bodies.{name}: a size of {self.solids[name].size:g} with a mass of {mass:g} is too small to simulate"
            )
        record["velocity"][: len(body.velocity)] = body.velocity
        record["rotation"][slice(3) if isinstance(body.spin, tuple) else 2 * (scene.dimension == 3)] = np.radians(
            body.spin
        )
        record["damping"], record["inverse_mass"] = scene.material_of(body, "damping"), 1 / mass
        record["inverse_inertia"] = 1 / (mass * inertia)
        record["heading_noise"] = math.radians(scene.noise_of(body, "heading"))
        record["direction_noise"] = math.radians(scene.noise_of(body, "bounce_direction"))
        record["strength_noise"] = scene.noise_of(body, "bounce_strength")
        record["normal_noise"] = math.radians(scene.noise_of(body, "collision_direction"))
        record["restitution_noise"] = scene.noise_of(body, "collision_strength")
        record["aim_noise"] = math.radians(scene.noise_of(body, "direction"))
        mean, sd = scene.noise_of(body, "leaving_mean"), scene.noise_of(body, "leaving_sd")
        record["leaving_mean"], record["leaving_sd"], record["leaving_noise"] = mean, sd, (mean, sd) != (1, 0)
        record["leaving_cut"], record["left_at"] = math.erfc(mean / sd / math.sqrt(2)) / 2 if sd else 0, -1

    @functools.cached_property
    def smallest_size(self) -> float:
        """Half of the least width of any movable body: a ball's radius. If only a tool will move, of any thing."""
        return min((self.solids[name].size for name in self.movers or self.names), default=1.0)

    @functools.cached_property
    def step(self) -> float:
        """The longest step that is accurate. The exact solver's collisions are so at any step."""
        scene, pull = self.description, math.hypot(*self.description.gravity)
        if scene.step:
            return scene.step
        heading, damping = self.bodies["heading_noise"].max(), self.bodies["damping"].max()
        usual = _USUAL_STEP if len(self.movers) <= _CROWD else _CROWDED_STEP
        return float(
            min(
                self.rigging.step
                if self.rigging
                else min(usual, math.sqrt(_SAG * self.smallest_size / pull) if pull else usual),
                scene.duration / _FEWEST_TICKS,
                fields_step(self),
                (_LARGEST_TURN / heading) ** 2 if heading > 1 else math.inf,
                _LARGEST_DRAG / damping if damping > 1 else math.inf,
            )
        )

    @property
    def region_pairs(self) -> Watched:
        return tuple((mover, region) for mover in self.movers for region in sorted(self.description.regions))

    def takes(self, teleport: str, mover: str) -> bool:
        """Whether this is a teleport, and one that takes this body."""
        found = self.description.teleports.get(teleport)
        return found is not None and (found.bodies is None or mover in found.bodies)

    def machine(self, watched: Watched) -> Watching:
        if watched not in self._machines:
            scene, active = self.description, {**self.description.teleports, **self.description.regions}
            acting = [
                (mover, name)
                for name in sorted(active)
                for mover in self.movers
                if self.takes(name, mover) or (name in scene.regions and active[name].sticky)
            ]
            histories = {
                pair: index for index, pair in enumerate(dict.fromkeys([*watched, *acting, *crossings_of(self)]))
            }
            if self.rigging:
                assembly, pieces = self.rigging.assembly(histories)
                machine = Machine(assembly.bodies, len(self.movers), len(histories), assembly=assembly)
            elif any(" " in second or first not in self.index for first, second in watched):
                raise SimmelError(f'{", ".join(STEPPED_TERMS)} need the stepped solver; set solver = "stepped"')
            else:
                machine, pieces = Machine(len(self.names), len(self.movers), len(histories), self._pairs(histories)), []
            self._machines[watched] = Watching(replace(machine, ties=ties_of(self, histories)), histories, pieces)
        return self._machines[watched]

    def _pairs(self, histories: dict[tuple[str, str], int]) -> Array:
        solids = len(self.description.bodies)
        roles, history = np.full((2, len(self.movers), len(self.names)), -1)
        roles[:, :solids] = np.where(np.tri(len(self.movers), solids, dtype=bool), -1, SOLID)
        for (first, second), index in histories.items():
            history[self.index[first], self.index[second]] = index
            if second not in self.description.bodies:
                roles[self.index[first], self.index[second]] = TELEPORT if self.takes(second, first) else REGION
        firsts, seconds = np.nonzero(roles >= 0)
        boxed = self.bodies["half_width"][seconds] > 0
        return np.column_stack([firsts, seconds, roles[firsts, seconds], boxed, history[firsts, seconds]]).astype(
            np.int64
        )

    def ticks(self, step: float, moment: float) -> int:
        """The fewest ticks of at most `step` that fill the duration and, if a few more can, put one at `moment`."""
        duration = self.description.duration
        fewest = max(1, math.ceil(duration / step - 1e-9))
        if not moment or self.description.step:
            return fewest
        counts = np.arange(fewest, fewest + 1000)
        misses = np.abs(np.round(counts * moment / duration) / counts - moment / duration)
        return int(counts[np.maximum(misses, 1e-12).argmin()])

    def template(self, watched: Watched, ticks: int) -> Array:
        """The state at time 0."""
        if (watched, ticks) not in self._templates:
            self._templates[watched, ticks] = self._build_template(self.machine(watched), ticks)
        return self._templates[watched, ticks].copy()

    def _build_template(self, watching: Watching, ticks: int) -> Array:
        scene, machine = self.description, watching.machine
        template = machine.blank()
        clock, bodies = machine.view(template, Clock), machine.view(template, state.Body)[: len(self.names)]
        step, pull = scene.duration / ticks, math.hypot(*scene.gravity)
        clock["last_tick"], clock["step"], clock["gravity"][:, : scene.dimension] = ticks, step, scene.gravity
        # A resting body gains up to pull * step of speed in a tick. It must not bounce, nor lose touch for that long.
        clock["bounce_threshold"] = max(scene.bounce_threshold or 0, 3 * pull * step)
        clock["slack"], clock["creep"] = pull * step**2 / 4, pull * step / 1000
        if self.rigging:
            self.rigging.fill(machine, template, watching.pieces, step)
        fill_fields(self, machine, template)
        bodies[:] = self.bodies
        decay = bodies["damping"] * step
        bodies["early_drag"] = np.divide(-np.expm1(-decay), decay, out=np.ones_like(decay), where=decay > 0)
        bodies["late_drag"] = np.exp(-decay) / bodies["early_drag"]
        return template

    def gaps(self, mover: int, others: slice | int, x: Array, y: Array) -> tuple[Array, Array, Array]:
        """The gap and its normal between a movable body, at offsets (x, y), and other things: by the engine's code."""
        a, b = (
            SimpleNamespace(**{key: self.bodies[key][which] for key in state.Body.fields}) for which in (mover, others)
        )
        on_arrays: Any = separation
        gap, nx, ny = on_arrays(a, b, True, x, y)
        return gap, nx, ny

    def check_length(self) -> None:
        if self.description.solver == "game":
            _ = self.rigging  # which refuses what that solver lacks
        if self.description.duration > MOST_TICKS * self.step:
            raise SimmelError(
                f"duration: {self.description.duration:g} s at a step of {self.step:.3g} s is more than the limit of "
                f"{MOST_TICKS:,} steps. High speeds, stiff springs, strong gravity or forces, heading noise and "
                "damping shorten the default step"
            )

    def check_overlaps(self) -> None:
        """Refuse a movable body that starts more than a quarter of its width inside another."""
        placed = {name: self.placed(name) for name in self.description.bodies}
        lows, highs = map(np.array, zip(*map(bounds, placed.values()), strict=True))
        names, pinned = list(placed), [set(joint.bodies) for joint in self.description.joints.values()]
        for own, name in enumerate(names):
            allowed = self.solids[name].size / 2 * (1 + 1e-9) if not self.description.bodies[name].fixed else math.inf
            for other in np.flatnonzero(np.minimum(highs[own] - lows, highs - lows[own]).min(axis=1) > allowed):
                if other == own or {name, names[other]} in pinned:
                    continue
                if (deepest := max(depth(a, b) for a in placed[name] for b in placed[names[other]])) > allowed:
                    raise IllegalError(
                        f"bodies.{name}.position: {name} and {names[other]} overlap by {deepest:.4g}, "
                        f"which is more than a quarter of {name}'s width ({2 * self.solids[name].size:g})"
                        + _approximated(self.description, name, names[other])
                    )


def _approximated(scene: Description, *names: str) -> str:
    """A note on those that do not collide as the shapes that the file shows."""
    forms = {name: _approximation(scene, scene.bodies[name]) for name in names}
    return "".join(
        f"; {name} collides as its {form} (approximation)" for name, form in forms.items() if form != "shape"
    )


def _approximation(scene: Description, thing: Shape) -> str:
    return (thing.approximation or scene.approximation) if isinstance(thing, Body) else "shape"


def _beyond_exact(scene: Description) -> str | None:
    """What keeps a scene from the exact solver, if anything does."""
    things, bodies = scene.things.values(), scene.bodies.values()
    reasons = {
        "three dimensions": scene.dimension == 3,
        "joints, springs or pushes": scene.joints or scene.springs or scene.pushes,
        "other shapes": any(not (t.circle or (t.box and getattr(t, "fixed", True))) for t in things),
        "a bounding box": any(thing.circle and _approximation(scene, thing) == "box" for thing in things),
        "a script or something sticky": any(getattr(t, "script", None) or getattr(t, "sticky", False) for t in things),
        "tools": scene.tools,
        "an interior, a centre or a gyration": any(b.interior or b.centre or b.gyration for b in bodies),
        "collision noise": any(
            scene.noise_of(b, f"collision_{key}") for b in bodies for key in ("direction", "strength")
        ),
        "an outcome that only the stepped one follows": _STEPPED_CALL.search(f"{scene.target} {scene.outcomes}"),
        f"more than {_MOST_EXACT} of them": len(scene.movers) > _MOST_EXACT,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _cos_and_sin(degrees: float) -> tuple[float, float]:
    """Exact at right angles, so that a box turned by one is the same as one with its sides swapped."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (round(cos), round(sin)) if degrees % 90 == 0 else (cos, sin)

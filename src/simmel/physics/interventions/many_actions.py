"""Many actions on a scene, side by side in the lanes.

Actions that differ only in their numbers make a family. Each such number becomes a hidden value of one scene, which is
packed once, and every lane is handed its own action's numbers in place of a draw from the prior.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import IllegalError, SimmelError
from simmel.core.expressions import Values
from simmel.core.interventions import Intervention
from simmel.core.priors import Prior
from simmel.physics.engine.machine import Array
from simmel.physics.format.shapes import bounds
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.final_state import Reader
from simmel.physics.packing import Layout
from simmel.physics.stage import Stage
from simmel.physics.uncertainty.chance import Chance, prior_stream
from simmel.physics.world import Conditions, World

_SMALLEST_FAMILY = 8
"""With fewer actions than this in the average family, packing each one's scene is as fast."""
_NUMBERS = (int, float)

Indices = NDArray[np.intp]


class UnsuitedError(Exception):
    """These actions must be tried one at a time."""


@dataclass(frozen=True)
class Batch:
    """Each action's `family`, and its `place` there."""

    families: Sequence["Family"]
    family: Indices
    place: Indices
    illegal: Mapping[int, str]

    @property
    def noisy(self) -> bool:
        return any(own.noisy for own in self.families)

    @property
    def chunk(self) -> int:
        return min((own.world.chunk for own in self.families), default=1)

    def run(self, which: Indices, seed: int, samples: range) -> Values:
        rows = {own: np.flatnonzero(self.family[which] == own) for own in np.unique(self.family[which]).tolist()}
        parts = [self.families[own].run(self.place[which[some]], seed, samples) for own, some in rows.items()]
        return np.asarray(np.concatenate(parts)[np.concatenate(list(rows.values())).argsort()])


def batch_of(stage: Stage, target: str, interventions: Sequence[Intervention]) -> Batch | None:
    """None if there is no shortcut. That includes any mistake, which is then reported for the action that has it."""
    members, illegal, families = defaultdict[object, list[int]](list), dict[int, str](), list[Family]()
    for index, own in enumerate(interventions):
        members[_form(own)].append(index)
    if stage.runner or len(interventions) < _SMALLEST_FAMILY * len(members):
        return None
    family, place = np.zeros((2, len(interventions)), np.intp)
    try:
        for indices in members.values():
            screening = Screening(stage, [interventions[index] for index in indices])
            family[indices], place[indices] = len(families), range(len(indices))
            if (usual := screening.first_legal()) is not None:
                kind = TimedFamily if screening.actions[usual].time else Family
                families.append(kind(stage, target, screening.actions, usual))
                screening.check(families[-1].crowded())
            illegal |= {indices[own]: reason for own, reason in screening.illegal.items()}
    except (UnsuitedError, SimmelError):
        return None
    return Batch(families, family, place, illegal)


def _form(action: Intervention) -> object:
    """Everything about an action but its numbers."""
    blanked = [(name, _filled(value, None)) for name, value in action.do.items()]
    return repr((blanked, action.remove, action.change, action.time, action.noise))


def _filled(value: Any, numbers: Iterator[Any] | None) -> Any:
    """The value with the next of these in place of each of its numbers, or else with gaps."""
    if type(value) is list:
        return [_filled(part, numbers) for part in value]
    return value if type(value) not in _NUMBERS else ... if numbers is None else next(numbers)


def _numbers(value: Any) -> list[float]:
    if type(value) is list:
        return [number for part in value for number in _numbers(part)]
    return [value] if type(value) in _NUMBERS else []


class Screening:
    """Finds which actions are illegal by making their scenes in full."""

    def __init__(self, stage: Stage, actions: Sequence[Intervention]) -> None:
        self._stage, self.actions, self.illegal = stage, actions, dict[int, str]()

    def _is_legal(self, index: int) -> bool:
        try:
            self._stage.edited(self.actions[index].do, at_start=not self.actions[index].time)
        except IllegalError as error:
            self.illegal[index] = str(error)
        return index not in self.illegal

    def first_legal(self) -> int | None:
        """One that sets no speed to zero, if possible, since the others must be variations of it."""
        order = sorted(range(len(self.actions)), key=lambda index: 0 in self.actions[index].do.values())
        return next(filter(self._is_legal, order), None)

    def check(self, suspects: NDArray[np.bool_]) -> None:
        for index in set(np.flatnonzero(suspects).tolist()) - self.illegal.keys():
            self._is_legal(index)


class Family:
    """Actions that differ only in their numbers, as variations of the `usual` one."""

    def __init__(self, stage: Stage, target: str, actions: Sequence[Intervention], usual: int) -> None:
        self._count, self._columns = len(actions), dict[str, Array]()
        changes = self._changes(stage, actions, usual)
        outcomes, self._hidden = changes.after.outcomes, changes.after.hidden
        expression = outcomes.read(target)
        if actions[usual].change or changes.jolted or self._hidden.repacked:
            raise UnsuitedError
        self._set_up(Conditions.ahead(changes, outcomes.pairs_in([expression])))
        if self._priors and not self.noisy:  # they can be summed over exactly
            raise UnsuitedError
        self._reader = Reader.of(self.world, lambda end: [outcomes.evaluate(expression, end)])
        self.world.warm_up()

    def _set_up(self, conditions: Conditions) -> None:
        self.world = World(conditions)
        demands = self.world.demands
        self._priors = {name: prior for name, prior in self.world.priors.items() if name not in self._columns}
        self.noisy = bool(demands.normals or demands.keys or any(prior.family for prior in self._priors.values()))

    def _changes(self, stage: Stage, actions: Sequence[Intervention], usual: int) -> Changes:
        """The usual action, with a parameter for each number that varies."""
        action, do, parameters = actions[usual], dict[str, Any](), dict(stage.content.get("parameters", {}))
        for name, value in action.do.items():
            table = np.array([_numbers(own.do[name]) for own in actions], float)
            if not np.isfinite(table).all() or (name.endswith(".speed") and (table.min(initial=0) < 0 or not value)):
                raise UnsuitedError
            if name in parameters and np.ptp(table, axis=0).any() and type(value) in _NUMBERS:
                self._columns[name] = table[:, 0]
            else:
                do[name] = _filled(value, map(self._stand_in, table.T))
        parameters |= {name: float(column[usual]) for name, column in self._columns.items()}
        ranges = {
            name: Prior(family="uniform", arguments=(own.min(), own.max())) for name, own in self._columns.items()
        }
        content = {**stage.content, "parameters": parameters, "priors": {**stage.content.get("priors", {}), **ranges}}
        return Changes(type(stage)(content, at_start=False), Intervention(do, action.remove, noise=action.noise))

    def _stand_in(self, column: Array) -> float | str:
        if not np.ptp(column):
            return float(column[0])
        self._columns[name := f"_action_{len(self._columns)}"] = column
        return name

    def crowded(self) -> NDArray[np.bool_]:
        """The actions under which two bodies may overlap too far, going by the boxes around them."""
        layout, moves = self.world.layout, defaultdict[str, list[tuple[Any, ...]]](list)
        for (section, name, *key), values in self._hidden.varied(self._columns):
            if section == "bodies" and key[0] in ("position", "angle", "circle", "sphere", "box"):
                moves[name].append((*values, *key))
        bodies, found = layout.description.bodies, np.zeros(self._count, bool)
        boxes = {name: _box(layout, name, moves.get(name, []), self._count) for name in bodies} if moves else {}
        for name, (low, high) in ((name, boxes[name]) for name in moves):
            for other, (other_low, other_high) in boxes.items():
                if other != name and not (bodies[name].fixed and bodies[other].fixed):
                    found |= np.minimum(high - other_low, other_high - low).min(axis=-1) > 0
        return found

    def run(self, places: Indices, seed: int, samples: range) -> Values:
        """By action and sample."""
        drawn, demands = Chance(seed, samples), self.world.demands
        shared = {name: drawn.normal(name) for name in demands.normals} | {
            name: drawn.bits(name) for name in demands.keys
        }
        shared |= {prior_stream(name): values for name, values in drawn.values(self._priors).items()}
        chosen = {name: np.tile(values, len(places)) for name, values in shared.items()}
        chosen |= self._streams({name: own[places].repeat(len(samples)) for name, own in self._columns.items()}, chosen)
        lanes = Chance(seed, range(len(places) * len(samples)), chosen)
        final = self.world.watch(lanes, np.array([self.world.ticks]), self._reader.rows)[0]
        return self._reader.readings(final, lanes.values(self.world.priors))[0].reshape(len(places), len(samples))

    def _streams(self, numbers: Mapping[str, Array], drawn: Mapping[str, Array]) -> dict[str, Array]:
        """The draws that give each lane its action's numbers."""
        return {prior_stream(name): values for name, values in numbers.items()}


class TimedFamily(Family):
    """Actions at one later time that differ only in positions and velocities.

    How far each is from the fastest, which needs the shortest step, is handed to its lanes as the intervention's noise.
    """

    def _changes(self, stage: Stage, actions: Sequence[Intervention], usual: int) -> Changes:
        tables = {name: np.array([_numbers(own.do[name]) for own in actions], float) for name in actions[usual].do}
        varied = {name: table for name, table in tables.items() if np.ptp(table, axis=0).any()}
        if not all(np.isfinite(table).all() for table in tables.values()):
            raise UnsuitedError
        speeds = [np.square(table).sum(axis=1) for name, table in varied.items() if ".v" in name]
        action = actions[fastest := int(np.argmax(sum(speeds)))]
        for name, table in varied.items():
            jitters = Changes(stage, Intervention({name: action.do[name]}, time=action.time, noise={name: 1})).jitters
            self._columns |= {own.stream: gaps for own, gaps in zip(jitters, (table - table[fastest]).T, strict=True)}
        self._noise = {**action.noise, **dict.fromkeys(varied, 1)}
        return Changes(stage, action)

    def _set_up(self, conditions: Conditions) -> None:
        super()._set_up(conditions)
        stage, action = conditions.changes.before, conditions.changes.intervention
        self._sds = {own.stream: own.sd for own in conditions.changes.jitters}
        changes = Changes(stage, Intervention(action.do, action.remove, time=action.time, noise=self._noise))
        self.world = World(conditions._replace(changes=changes, faithful=not self.noisy))

    def crowded(self) -> NDArray[np.bool_]:
        """Only the start of a scene must have room."""
        return np.zeros(self._count, bool)

    def _streams(self, numbers: Mapping[str, Array], drawn: Mapping[str, Array]) -> dict[str, Array]:
        return {name: gaps + self._sds.get(name, 0) * drawn[name] for name, gaps in numbers.items()}


def _box(layout: Layout, name: str, moves: Sequence[tuple[Any, ...]], count: int) -> tuple[Array, Array]:
    """The corners of a box around a body, by action. Each move is a number's usual value, its values and its key."""
    low, high = bounds(layout.placed(name))
    if any(key != "position" for _, _, key, *_ in moves):
        growth = max([1.0, *(np.max(new / old) for old, new, key, *_ in moves if key not in ("position", "angle"))])
        low, high = (layout.centre(name) + side * growth * layout.solids[name].extent for side in (-1, 1))
    offsets = np.zeros((count if moves else 1, len(low)))
    for old, new, key, *axis in moves:
        if key == "position":
            offsets[:, axis[0]] = new - old
    return low + offsets, high + offsets

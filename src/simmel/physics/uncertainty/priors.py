"""A scene's hidden values: those that have priors, and the numbers in the file that follow from them.

A prior on a property is turned into a prior on a new parameter, which that property is set to. So every uncertain
number in the file is an expression over parameters.
"""

import functools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, brief, located
from simmel.core.expressions import Expression, parse
from simmel.core.priors import Prior
from simmel.core.running import checkpoint
from simmel.core.schema import validated
from simmel.physics.engine.machine import Array
from simmel.physics.engine.state import Clock
from simmel.physics.format.description import Description
from simmel.physics.interventions.edits import edited
from simmel.physics.packing import Layout, Watched
from simmel.physics.uncertainty.chance import Chance
from simmel.physics.uncertainty.variable_fields import Change, change_of
from simmel.physics.uncertainty.variation import Variation

Drawn = Mapping[str, Array]

_TEXT = (
    *("kind", "description", "target", "outcomes", "recording", "events", "earlier", "color", "by", "approximation"),
    *("between", "dynamics"),
)
_CERTAIN = ("duration", "step", "noise", "senses", "jolt", "priors")
_GRAVITY = slice(Clock.fields["gravity_x"], Clock.fields["gravity_z"] + 1)
_TRIALS = 1000
"""So many draws are looked through for the extremes of each number."""
_TAIL = 1e-9
"""A prior allows a value unless the chance of going so far is below this."""


class Leaf(NamedTuple):
    """A number in the file that depends on hidden values. It has a `change` unless the scene must be packed anew."""

    path: tuple[Any, ...]
    expression: Expression
    change: Change | None = None


class Hidden:
    """The priors of one arrangement of a scene."""

    def __init__(self, content: Mapping[str, Any], layout: Layout) -> None:
        scene = layout.description
        self.priors: dict[str, Prior] = dict(sorted(scene.priors.items()))
        self._layout, self._content = layout, content
        self._parameter = {
            name: name if name in scene.parameters else "_" + re.sub(r"\W", "_", name) for name in self.priors
        }
        self._usual = {self._parameter[name]: _middle(prior) for name, prior in self.priors.items()} | scene.parameters
        self._leaves: list[Leaf] = []
        if self.priors:
            with located("priors"):
                self._content = self._symbolic()
                self._leaves = [Leaf(*found) for found in self._find((), {**self._content, "plan": None})]
                self._check()
                self._leaves = [leaf._replace(change=change_of(self.usual, leaf.path)) for leaf in self._leaves]

    def _symbolic(self) -> dict[str, Any]:
        scene = self._layout.description
        for name, prior in self.priors.items():
            if name in scene.outcomes:
                raise SimmelError(f"{name} is an outcome; only a parameter or a property can have a prior")
            owner, _, key = name.partition(".")
            if key == "radius" and (thing := scene.things.get(owner)) and not (thing.circle or thing.sphere):
                raise SimmelError(f"{name}: {owner} has no radius, since it is not a circle or a sphere")
            if name.endswith(".speed") and (least := _ends(prior)[0]) < 0:
                raise SimmelError(f"{name}: a speed must not be negative, but the prior allows {least:.4g}")
        properties = {name: own for name, own in self._parameter.items() if own != name}
        content = edited({**self._content, "parameters": self._usual, "priors": {}}, scene, properties)
        return content | {"priors": self._content["priors"]}

    def _find(self, path: tuple[Any, ...], value: Any) -> Iterator[tuple[tuple[Any, ...], Expression]]:
        if isinstance(value, Mapping | list | tuple):
            for key, entry in value.items() if isinstance(value, Mapping) else enumerate(value):
                if len(path) == 1 or (key not in _TEXT and (key != "bodies" or not path)):
                    yield from self._find((*path, key), entry)
        elif isinstance(value, str) and any(name in value for name in self._parameter.values()):
            expression = parse(value)
            if names := self._names(expression):
                for key in {path[0], *{"noise"}.intersection(path[2:3])} & set(_CERTAIN):
                    raise SimmelError(f"{names[0]}: is used in {key}, which cannot be uncertain")
                yield path, expression

    def _names(self, expression: Expression) -> list[str]:
        used = {term.name for term in expression.terms}
        return [name for name, own in self._parameter.items() if own in used]

    def _value(self, leaf: Leaf, drawn: Drawn) -> Array:
        known = self._usual | {self._parameter[name]: values for name, values in drawn.items()}
        return np.atleast_1d(leaf.expression.evaluate(lambda term: known[term.name])).astype(np.float64)

    def content_at(self, values: Mapping[str, float]) -> dict[str, Any]:
        """The file as it would be with these values known, and the others at their usual ones."""
        parameters = self._usual | {self._parameter[name]: float(value) for name, value in values.items()}
        return {**self._content, "parameters": parameters, "priors": {}}

    def described(self, values: Mapping[str, float]) -> Description:
        return validated(type(self._layout.description), self.content_at(values))

    @functools.cached_property
    def usual(self) -> Layout:
        """The scene that each sample is a variation of."""
        return type(self._layout)(self.described({})) if self.priors else self._layout

    def _extremes(self, drawn: Drawn) -> Iterator[dict[str, float]]:
        """The draws at which some number of the file is least or greatest, or is no number."""
        values = (self._value(leaf, drawn) for leaf in self._leaves)
        for index in sorted({int(end(own)) for own in values for end in (np.argmin, np.argmax)}):
            yield {name: float(own[index]) for name, own in drawn.items()}

    @functools.cached_property
    def _trials(self) -> Drawn:
        return Chance(0, range(_TRIALS)).values(self.priors)

    def _check(self) -> None:
        """Refuse priors that allow an impossible value."""
        used = {name for leaf in self._leaves for name in self._names(leaf.expression)}
        for name in self.priors.keys() - used - self._layout.description.parameters.keys():
            raise SimmelError(f"{name}: only a number can have a prior")
        sides = Chance(0, range(_TRIALS)).values(dict.fromkeys(self.priors, Prior((0, 1), (0.5, 0.5))))
        drawn = {
            name: np.concatenate([self._trials[name], _ends(prior)[sides[name]]]) for name, prior in self.priors.items()
        }
        for values in self._extremes(drawn):
            with located(f"they allow {_spelled(values)}, but then"):
                self._validate(values)

    def _validate(self, values: Mapping[str, float]) -> None:
        """An error gives the value of a property, and not the parameter that stands in for it."""
        try:
            self.described(values)
        except SimmelError as error:
            shown = {repr(self._parameter[name]): f"{value:.4g}" for name, value in values.items()}
            raise SimmelError(re.sub(r"'_\w+'", lambda found: shown.get(found[0], found[0]), str(error))) from None

    @functools.cached_property
    def _corners(self) -> list[Layout]:
        return [self.usual, *(self._packed(values) for values in self._extremes(self._trials))]

    def _packed(self, values: Mapping[str, float]) -> Layout:
        with located(f"priors: they allow {_spelled(values)}, but then"):
            layout = type(self._layout)(self.described(values))
            layout.check_length()
        return layout

    @functools.cached_property
    def step(self) -> float:
        """One that suits all but the rarest values."""
        return min(layout.step for layout in self._corners)

    def template(self, watched: Watched, ticks: int) -> Array:
        """The usual state at time 0. Tolerances are those that the strongest gravity needs."""
        template, clock = self.usual.template(watched, ticks), self.usual.machine(watched).machine.sections[Clock]
        strongest = max(self._corners, key=lambda layout: math.hypot(*layout.description.gravity))
        gravity = template[clock][_GRAVITY].copy()
        template[clock] = strongest.template(watched, ticks)[clock]
        template[clock][_GRAVITY] = gravity
        template[Clock.fields["busy_until"]] = max(
            layout.template(watched, ticks)[Clock.fields["busy_until"]] for layout in self._corners
        )
        return template

    @functools.cached_property
    def repacked(self) -> list[str]:
        """The values that have no shortcut, so that the scene is packed anew for each."""
        return sorted({name for leaf in self._leaves if not leaf.change for name in self._names(leaf.expression)})

    def names_under(self, *sections: str) -> set[str]:
        """The hidden values that these tables of the file use."""
        return {name for leaf in self._leaves if leaf.path[0] in sections for name in self._names(leaf.expression)}

    def varied(self, drawn: Drawn) -> Iterator[tuple[tuple[Any, ...], tuple[Array, Array]]]:
        """The place of each number in the file that follows these values, its usual value, and its new ones."""
        for leaf in self._leaves:
            if drawn.keys() & self._names(leaf.expression):
                yield leaf.path, (self._value(leaf, {}), self._value(leaf, drawn))

    @property
    def things(self) -> set[str]:
        """The bodies and regions that have an uncertain property of their own."""
        return {leaf.path[1] for leaf in self._leaves if leaf.path[0] in ("bodies", "regions", "teleports")}

    def apply(self, variation: Variation, drawn: Drawn, watched: Watched, ticks: int) -> None:
        """Give each sample its own values."""
        repacked = {name: drawn[name] for name in self.repacked}
        if repacked:
            self._repack(variation, repacked, watched, ticks)
        for leaf in self._leaves:
            if leaf.change and not set(self._names(leaf.expression)) <= repacked.keys():
                if not np.isfinite(new := self._value(leaf, drawn)).all():
                    raise SimmelError(f"priors: {brief(leaf.expression.text)} is not finite in some samples")
                leaf.change(variation, self._value(leaf, repacked), new)

    def _repack(self, variation: Variation, drawn: Drawn, watched: Watched, ticks: int) -> None:
        distinct, which = np.unique(np.column_stack(list(drawn.values())), axis=0, return_inverse=True)
        usual, differences = self.usual.template(watched, ticks), []
        for row in distinct.tolist():
            checkpoint()
            layout = self._packed(values := dict(zip(drawn, row, strict=True)))
            if not _alike(layout, self.usual):
                raise SimmelError(f"priors: at {_spelled(values)} the shapes have other corners or pieces than usual")
            differences.append(layout.template(watched, ticks))
        packed, clock = np.array(differences), variation.machine.sections[Clock]
        differs = (packed != usual).any(axis=0)
        differs[clock] &= np.isin(
            np.arange(clock.stop), [*range(clock.stop)[_GRAVITY], Clock.fields["bounce_threshold"]]
        )
        for index in np.flatnonzero(differs).tolist():
            variation.start.given[index] = packed[which.ravel(), index]


def _middle(prior: Prior) -> float:
    return float(prior.quantile(np.array([(1 + prior.zero) / 2]))[0])


def _ends(prior: Prior) -> Array:
    return np.array(prior.bounds) if prior.values else prior.quantile(np.array([_TAIL, 1 - _TAIL]))


def _spelled(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} = {value:.4g}" for name, value in values.items())


def _alike(first: Layout, second: Layout) -> bool:
    """Whether their states have the same rows, with the same meanings."""
    a, b = (layout.machine(()).machine for layout in (first, second))
    return a.sections == b.sections and (
        not a.assembly or not b.assembly or np.array_equal(a.assembly.part_of, b.assembly.part_of)
    )

"""What an expression can ask about a run of a scene."""

import functools
import graphlib
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.expressions import FUNCTIONS, Expression, Term, Values, parse
from simmel.physics.description import Description
from simmel.physics.packing import Watched


class Ending(Protocol):
    """The final state of some samples. A removed body's fields are NaN, and a time that never came is infinite."""

    @property
    def duration(self) -> float: ...
    def body(self, name: str, field: str) -> Values: ...
    def history(self, first: str, second: str, field: str) -> Values: ...


def _length(parts: Iterable[Values]) -> Values:
    return functools.reduce(np.hypot, parts)


def _field(field: str, convert: Callable[[Values], Values] = lambda value: value) -> Callable[[Ending, str], Values]:
    return lambda end, name: convert(end.body(name, field))


_PROPERTIES: dict[str, Callable[[Ending, str], Values]] = {
    **{
        field: _field(field)
        for field in ("x", "y", "z", "vx", "vy", "vz", "radius", "friction", "restitution", "damping")
    },
    **{field: _field(field, np.degrees) for field in ("angle", "spin")},
    "speed": lambda end, name: _length(end.body(name, f"v{axis}") for axis in "xyz"),
    "heading": lambda end, name: np.degrees(np.arctan2(end.body(name, "vy"), end.body(name, "vx"))),
    "mass": _field("inverse_mass", np.reciprocal),
}


def _stayed(end: Ending, body: str, region: str, seconds: float) -> Values:
    last_stay = np.where(_inside(end, body, region), end.duration - end.history(body, region, "crossed"), 0)
    longest = np.maximum(end.history(body, region, "longest"), last_stay)
    return np.asarray(np.isfinite(_first(end, body, region)) & (longest >= seconds - 1e-6 * end.duration))


def _inside(end: Ending, body: str, region: str) -> Values:
    present = end.body(body, "present") * end.body(region, "present")
    return np.asarray(end.history(body, region, "inside") * present > 0)


def _moved(end: Ending, name: str) -> Values:
    return _length(end.body(name, axis) - end.body(name, f"start_{axis}") for axis in "xyz")


def _first(end: Ending, a: str, b: str) -> Values:
    return end.history(a, b, "first")


_FUNCTIONS: dict[str, tuple[tuple[str, ...], Callable[..., Values]]] = {
    "touched": (("body", "body"), lambda *args: np.isfinite(_first(*args))),
    "time_touched": (("body", "body"), _first),
    "entered": (("movable body", "region"), lambda *args: np.isfinite(_first(*args))),
    "time_entered": (("movable body", "region"), _first),
    "inside": (("movable body", "region"), _inside),
    "stayed": (("movable body", "region", "seconds"), _stayed),
    "moved": (("movable body",), _moved),
    "distance": (("thing", "thing"), lambda end, a, b: _length(end.body(a, k) - end.body(b, k) for k in "xyz")),
    "present": (("thing",), lambda end, name: end.body(name, "present") > 0),
}


class Outcomes:
    """A scene's named outcomes, and the reader of any other expression about it."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._movers = description.movers
        self._named: dict[str, Expression] = {}
        for name, text in description.outcomes.items():
            with located(f"outcomes.{name}"):
                self._named[name] = self.read(text)
        uses = {name: self._outcomes_in([expression]) for name, expression in self._named.items()}
        try:
            self._order = list(graphlib.TopologicalSorter(uses).static_order())
        except graphlib.CycleError as cycle:
            raise SimmelError(f"outcomes: they are defined in a cycle: {' -> '.join(cycle.args[1])}") from None

    def read(self, text: str) -> Expression:
        """Parse an expression, and check each name in it."""
        expression = parse(text)
        for term in expression.terms:
            self._check(term)
        return expression

    def evaluate(self, expression: Expression, end: Ending) -> Values:
        known: dict[str, Any] = dict(self._description.parameters)

        def lookup(term: Term) -> Any:
            if term.arguments is not None:
                arguments = (known.get(name, name) if isinstance(name, str) else name for name in term.arguments)
                return _FUNCTIONS[term.name][1](end, *arguments)
            return known[term.name] if term.attribute is None else _PROPERTIES[term.attribute](end, term.name)

        for name in self._needed([expression]):
            with located(f"outcomes.{name}"):
                known[name] = self._named[name].evaluate(lookup)
        return expression.evaluate(lookup)

    def things_in(self, expression: Expression) -> list[str]:
        """The bodies and regions that an expression names, itself or through named outcomes."""
        words = (word for term in self._terms([expression]) for word in (term.arguments or (term.name,)))
        things = self._description.things
        return list(dict.fromkeys(word for word in words if isinstance(word, str) and word in things))

    def pairs_in(self, expressions: Iterable[Expression]) -> Watched:
        """The pairs whose history the expressions need."""
        terms = (term for term in self._terms(expressions) if term.arguments and self._needs_history(term.name))
        return tuple(sorted({self.ordered(*map(str, (term.arguments or ())[:2])) for term in terms}))

    def ordered(self, a: str, b: str) -> tuple[str, str]:
        """A pair as the engine has it: movable first, and then by name."""
        return (a, b) if (a not in self._movers, a) < (b not in self._movers, b) else (b, a)

    @staticmethod
    def _needs_history(function: str) -> bool:
        return _FUNCTIONS[function][0][1:2] in (("body",), ("region",))

    def _outcomes_in(self, expressions: Iterable[Expression]) -> set[str]:
        terms = (term for expression in expressions for term in expression.terms)
        return {term.name for term in terms if term == Term(term.name) and term.name in self._description.outcomes}

    def _needed(self, expressions: Iterable[Expression]) -> list[str]:
        """The named outcomes that the expressions rest on, each after those that it uses."""
        needed = self._outcomes_in(expressions) if self._order else set()
        for name in reversed(self._order):
            if name in needed:
                needed |= self._outcomes_in([self._named[name]])
        return [name for name in self._order if name in needed]

    def _terms(self, expressions: Iterable[Expression]) -> list[Term]:
        expressions = list(expressions)
        expressions += [self._named[name] for name in self._needed(expressions)]
        return [term for expression in expressions for term in expression.terms]

    def _check(self, term: Term) -> None:
        scene = self._description
        if term.arguments is not None:
            self._check_call(term, term.arguments)
        elif term.attribute is not None:
            if term.name not in scene.things:
                raise unknown("body", term.name, scene.things)
            if term.attribute not in _PROPERTIES:
                raise unknown(f"property of {term.name}:", term.attribute, _PROPERTIES)
        elif term.name in scene.things:
            raise SimmelError(f"{term.name} has no value of its own; ask for a property, such as {term.name}.x")
        elif term.name not in scene.outcomes and term.name not in scene.parameters:
            raise unknown("outcome", term.name, [*scene.outcomes, *scene.parameters])

    def _check_call(self, term: Term, arguments: tuple[str | float, ...]) -> None:
        scene = self._description
        if term.name not in _FUNCTIONS:
            raise unknown("function", term.name, [*_FUNCTIONS, *FUNCTIONS])
        wanted = _FUNCTIONS[term.name][0]
        if len(arguments) != len(wanted):
            raise SimmelError(f"{brief(str(term))} should be {term.name}({', '.join(wanted)})")
        valid = {
            "body": list(scene.bodies),
            "movable body": self._movers,
            "region": [*scene.regions, *scene.teleports],
            "thing": list(scene.things),
            "seconds": list(scene.parameters),
        }
        for argument, role in zip(arguments, wanted, strict=True):
            if argument not in valid[role] and (role != "seconds" or isinstance(argument, str)):
                raise unknown("parameter" if role == "seconds" else role, argument, valid[role])
        if wanted == ("body", "body") and (len(set(arguments)) == 1 or not set(arguments) & set(self._movers)):
            raise SimmelError(f"{term} needs two different bodies, at least one of them movable")

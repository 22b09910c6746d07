"""What an expression can ask about a run of a scene."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from simmel.core.definitions import Definitions
from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.expressions import FUNCTIONS, Expression, Term, Values, parse
from simmel.physics.format.description import EITHER, INSIDE, NEAR, ON, PLACED, Description, thing_of
from simmel.physics.outcomes import falls
from simmel.physics.outcomes.falls import length
from simmel.physics.packing import Watched


class Ending(Protocol):
    """The final state of some samples. A removed body's fields are NaN, and a time that never came is infinite."""

    @property
    def duration(self) -> float: ...
    @property
    def gravity(self) -> list[Values]: ...
    def size(self, name: str) -> Values: ...
    @property
    def drawn(self) -> Mapping[str, Values]: ...
    @property
    def hovering(self) -> Mapping[str, Values]: ...
    def body(self, name: str, field: str) -> Values: ...
    def history(self, first: str, second: str, field: str) -> Values: ...


def _field(field: str, convert: Callable[[Values], Values] = lambda value: value) -> Callable[[Ending, str], Values]:
    return lambda end, name: convert(end.body(name, field))


_PROPERTIES: dict[str, Callable[[Ending, str], Values]] = {
    **{
        field: _field(field)
        for field in ("x", "y", "z", "vx", "vy", "vz", "radius", "friction", "restitution", "damping")
    },
    **{field: _field(field, np.degrees) for field in ("angle", "spin")},
    "speed": lambda end, name: length(end.body(name, f"v{axis}") for axis in "xyz"),
    "heading": lambda end, name: np.degrees(np.arctan2(end.body(name, "vy"), end.body(name, "vx"))),
    "mass": _field("inverse_mass", np.reciprocal),
}


def _stayed(end: Ending, body: str, region: str, seconds: float) -> Values:
    inside = end.history(body, region, "inside") > 0 if EITHER in body else _inside(end, body, region)
    last_stay = np.where(inside, end.duration - end.history(body, region, "crossed"), 0)
    longest = np.maximum(end.history(body, region, "longest"), last_stay)
    return np.asarray(np.isfinite(_first(end, body, region)) & (longest >= seconds - 1e-6 * end.duration))


def _closest(end: Ending, body: str, region: str) -> Values:
    """The gap to a container is that to its opening, since a body beside its wall is no nearer to getting in."""
    gap = np.maximum(end.history(body, NEAR + region, "nearest"), 0)
    return np.where(np.isfinite(_first(end, body, region)), 0, gap) if region.startswith(INSIDE) else np.asarray(gap)


def _occupied(end: Ending, names: Sequence[str], region: str, seconds: float) -> Values:
    return _stayed(end, EITHER.join(names), region, seconds)


def _inside(end: Ending, body: str, region: str) -> Values:
    present = end.body(body, "present") * end.body(region, "present")
    return np.asarray(end.history(body, region, "inside") * present > 0)


def _moved(end: Ending, name: str) -> Values:
    return length(falls.displacement(end, name))


def _left(end: Ending, body: str, region: str) -> Values:
    present = end.body(body, "present") * end.body(region, "present") > 0
    return np.asarray(np.isfinite(_first(end, body, region)) & ~_inside(end, body, region) & present)


def _first(end: Ending, a: str, b: str) -> Values:
    return end.history(a, b, "first")


_FUNCTIONS: dict[str, tuple[tuple[str, ...], Callable[..., Values]]] = {
    "touched": (("body", "body"), lambda *args: np.isfinite(_first(*args))),
    "time_touched": (("body", "body"), _first),
    "entered": (("movable body", "region"), lambda *args: np.isfinite(_first(*args))),
    "time_entered": (("movable body", "region"), _first),
    "inside": (("movable body", "region"), _inside),
    "stayed": (("movable body", "region", "seconds"), _stayed),
    "touching": (("movable body", "body", "seconds"), lambda end, a, b, seconds: _stayed(end, a, ON + b, seconds)),
    "closest": (("movable body", "region or body"), _closest),
    "left": (("movable body", "region"), _left),
    "fell": (("movable body",), falls.fell),
    "dropped": (("movable body",), falls.dropped),
    "moved": (("movable body",), _moved),
    "distance": (("thing", "thing"), lambda end, a, b: length(end.body(a, k) - end.body(b, k) for k in "xyz")),
    "present": (("thing",), lambda end, name: end.body(name, "present") > 0),
}

_COUNTABLE: dict[str, tuple[tuple[str, ...], Callable[..., Values]]] = {
    **{name: _FUNCTIONS[name] for name in ("fell", "touched", "entered", "inside", "left")},
    "moved": (("movable body", "distance"), lambda end, name, distance: _moved(end, name) > distance),
}


def _count(test: Callable[..., Values], end: Ending, names: Sequence[str], *arguments: Any) -> Values:
    return np.asarray(sum(test(end, name, *arguments) & (end.body(name, "present") > 0) for name in names))


def _share(test: Callable[..., Values], end: Ending, names: Sequence[str], *arguments: Any) -> Values:
    present = sum(end.body(name, "present") > 0 for name in names)
    return np.asarray(_count(test, end, names, *arguments) / np.maximum(present, 1))


def _fall(part: str, end: Ending, names: Sequence[str]) -> Values:
    return np.asarray(getattr(falls.scatter(end, names), part))


_OF_GROUPS: dict[str, tuple[tuple[str, ...], Callable[..., Values]]] = {
    **{
        f"{prefix}_{name}": (roles[1:], functools.partial(total, test))
        for prefix, total in (("count", _count), ("share", _share))
        for name, (roles, test) in _COUNTABLE.items()
    },
    **{f"fall_{part}": ((), functools.partial(_fall, part)) for part in ("x", "y", "direction", "distance")},
    "occupied": (("region", "seconds"), _occupied),
}
"""After their own arguments these take any number of movable bodies. With none, they are about all of them."""
_PREFIXES = {"closest": NEAR, "touching": ON}
_NUMBERS = ("seconds", "distance")
_PAIRED = (("body",), ("region",))


class _Unplaced:
    """The ending of a scene whose tool has not been placed, in which that is as good as removed."""

    def __init__(self, end: Ending) -> None:
        self._end = end

    def __getattr__(self, name: str) -> Any:
        return getattr(self._end, name)

    def size(self, name: str) -> Values:
        return np.full(1, np.nan) if name == PLACED else self._end.size(name)

    def body(self, name: str, field: str) -> Values:
        return np.full(1, np.nan) if thing_of(name) == PLACED else self._end.body(name, field)

    def history(self, first: str, second: str, field: str) -> Values:
        if PLACED in (thing_of(first), thing_of(second)):
            return np.full(1, np.inf if field in ("first", "nearest") else 0.0)
        return self._end.history(first, second, field)


class Outcomes:
    """A scene's named outcomes, and the reader of any other expression about it."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self._movers = description.movers
        self._containers = [name for name, body in description.bodies.items() if body.container or body.interior]
        self._unplaced = [PLACED] if description.tools and PLACED not in description.bodies else []
        self._definitions = Definitions(description.outcomes, description.parameters)
        for name, expression in self._definitions.outcomes.items():
            with located(f"outcomes.{name}"):
                self._checked(expression)

    def read(self, text: str) -> Expression:
        """Parse an expression, and check each name in it."""
        return self._checked(parse(text))

    def evaluate(self, expression: Expression, end: Ending) -> Values:
        known: dict[str, Any] = {**self._description.parameters, **end.drawn}
        end = _Unplaced(end) if self._unplaced else end
        return self._definitions.evaluate(expression, functools.partial(self._value, end, known), end.drawn)

    def _value(self, end: Ending, known: Mapping[str, Any], term: Term) -> Any:
        if term.arguments is not None:
            arguments = [known.get(name, name) if isinstance(name, str) else name for name in self._spaces(term)]
            if term.name in _OF_GROUPS:
                roles, function = _OF_GROUPS[term.name]
                return function(end, self._group(term), *arguments[: len(roles)])
            return _FUNCTIONS[term.name][1](end, *arguments)
        return known[term.name] if term.attribute is None else _PROPERTIES[term.attribute](end, term.name)

    def things_in(self, expression: Expression) -> list[str]:
        """The bodies and regions that an expression names, itself or through named outcomes."""
        words = (word for term in self._definitions.terms([expression]) for word in (term.arguments or (term.name,)))
        things = self._description.things
        return list(dict.fromkeys(word for word in words if isinstance(word, str) and word in things))

    def pairs_in(self, expressions: Iterable[Expression], *, unplaced: bool = False) -> Watched:
        """The pairs whose history the expressions need. Those with a tool that is `unplaced` are usually left out."""
        terms = self._definitions.terms(expressions)
        pairs = {self.ordered(*pair) for term in terms for pair in self._pairs(term)}
        return tuple(sorted(pair for pair in pairs if unplaced or set(map(thing_of, pair)).isdisjoint(self._unplaced)))

    def unnamed_in(self, expression: Expression) -> list[str]:
        """The movable bodies that an expression is about without naming them, as `count_fell()` is."""
        groups = (self._group(term) for term in self._definitions.terms([expression]) if _is_of_group(term))
        named = self.things_in(expression)
        return [name for name in dict.fromkeys(name for group in groups for name in group) if name not in named]

    def ordered(self, a: str, b: str) -> tuple[str, str]:
        """A pair as the engine has it: movable first, and then by name."""
        if " " in b or EITHER in a:
            return a, b
        movers = self._movers + self._unplaced
        return (a, b) if (a not in movers, a) < (b not in movers, b) else (b, a)

    def _group(self, term: Term) -> list[str]:
        arguments, own = term.arguments or (), len(_OF_GROUPS[term.name][0])
        named = [str(name) for name in arguments[own:]] or sorted(set(self._movers) - set(arguments))
        return [name for name in named if name not in self._unplaced] or named

    def _spaces(self, term: Term) -> list[str | float]:
        """A call's arguments. Where a container is named as a region, that is the space which it holds."""
        arguments = term.arguments or ()
        roles = zip(arguments, _roles(term, arguments), strict=True)
        return [f"{INSIDE}{name}" if "region" in role and name in self._containers else name for name, role in roles]

    def _pairs(self, term: Term) -> list[tuple[str, str]]:
        if not term.arguments:
            return []
        first, *rest = map(str, self._spaces(term))
        if term.name == "occupied":
            return [(EITHER.join(self._group(term)), first)]
        if term.name in _PREFIXES:
            return [(first, _PREFIXES[term.name] + rest[0]), *[(first, rest[0])] * rest[0].startswith(INSIDE)]
        if term.name in _OF_GROUPS:
            return [(name, first) for name in self._group(term)] if _OF_GROUPS[term.name][0] in _PAIRED else []
        return [(first, rest[0])] if _FUNCTIONS[term.name][0][1:2] in _PAIRED else []

    def _checked(self, expression: Expression) -> Expression:
        for term in expression.terms:
            self._check(term)
        return expression

    def _check(self, term: Term) -> None:
        scene = self._description
        if term.arguments is not None:
            self._check_call(term, term.arguments)
        elif term.attribute is not None:
            if term.name not in scene.things and term.name not in self._unplaced:
                raise unknown("body", term.name, scene.things)
            if term.attribute not in _PROPERTIES:
                raise unknown(f"property of {term.name}:", term.attribute, _PROPERTIES)
            if term.attribute in ("z", "vz") and scene.dimension == 2:
                raise SimmelError(f"{term}: the scene is 2D, so it has only x and y")
        elif term.name in scene.things:
            raise SimmelError(f"{term.name} has no value of its own; ask for a property, such as {term.name}.x")
        elif term.name not in scene.outcomes and term.name not in scene.parameters:
            raise unknown("outcome", term.name, [*scene.outcomes, *scene.parameters])

    def _check_call(self, term: Term, arguments: tuple[str | float, ...]) -> None:
        scene = self._description
        wanted = _roles(term, arguments)
        valid = {
            "body": [*scene.bodies, *self._unplaced],
            "movable body": self._movers + self._unplaced,
            "region": [*scene.regions, *scene.teleports, *self._containers],
            **{role: [*scene.things, *self._unplaced] for role in ("thing", "region or body")},
            **{role: list(scene.parameters) for role in _NUMBERS},
        }
        for argument, role in zip(arguments, wanted, strict=True):
            if argument not in valid[role] and (role not in _NUMBERS or isinstance(argument, str)):
                raise unknown("parameter" if role in _NUMBERS else role, argument, valid[role])
        if term.name == "closest" and scene.dimension == 3:
            raise SimmelError(f"{term}: only a 2D scene has closest approaches")
        if (_is_of_group(term) or "region" in wanted or term.name in _PREFIXES) and len(set(arguments)) < len(
            arguments
        ):
            raise SimmelError(f"{brief(str(term))} names a body twice")
        if wanted == ("body", "body") and (
            len(set(arguments)) == 1 or set(arguments).isdisjoint(valid["movable body"])
        ):
            raise SimmelError(f"{term} needs two different bodies, at least one of them movable")


def _is_of_group(term: Term) -> bool:
    return term.arguments is not None and term.name in _OF_GROUPS


def _roles(term: Term, arguments: tuple[str | float, ...]) -> tuple[str, ...]:
    """What each argument of a call must be."""
    if term.name not in (functions := _FUNCTIONS | _OF_GROUPS):
        raise unknown("function", term.name, [*functions, *FUNCTIONS])
    wanted = functions[term.name][0]
    if _is_of_group(term):
        wanted += ("movable body",) * (len(arguments) - len(wanted))
    if len(arguments) != len(wanted):
        raise SimmelError(f"{brief(str(term))} should be {term.name}({', '.join(wanted)})")
    return wanted

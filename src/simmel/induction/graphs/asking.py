"""Reading a query's names, values and expressions, for a theory's binary variables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.estimates import label
from simmel.core.expressions import Expression, Term, Values, named, parse
from simmel.core.interventions import Intervention, is_nested, nested_intervention
from simmel.core.model import Evidence
from simmel.induction.graphs.models import Ints, Truths, has, mask_of
from simmel.nets.asking import target_parts
from simmel.nets.states import BOOLEAN

_DEEPEST_NESTING = 8


def index_of(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise unknown("variable", name, names)
    return names.index(name)


class Reading:
    """A name, an expression, or several with commas between them. `causes(A, B)` is true in a graph with that edge."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        self.names = names
        self.parts: list[Expression] = [
            named(part) if part in names else parse(part) for part in target_parts(text, names)
        ]
        nothing = np.zeros(1, np.int64)
        self.is_truth = self.values(nothing, np.zeros((1, len(names)), np.int64)).dtype == bool

    @property
    def variables(self) -> list[int]:
        terms = (str(term) for part in self.parts for term in part.terms if term.arguments is None)
        return sorted(set(map(self.names.index, terms)))

    @property
    def is_about_edges(self) -> bool:
        return any(term.arguments for part in self.parts for term in part.terms)

    def values(self, states: Ints, parents: Ints) -> Values:
        """`parents` has one more axis than `states`, and otherwise broadcasts with it."""

        def lookup(term: Term) -> Truths:
            if term.arguments is None:
                return has(states, index_of(str(term), self.names))
            if term.name != "causes" or len(term.arguments) != 2:
                raise SimmelError(f"a theory has one function, as in causes(A, B), and not {term}")
            cause, effect = (index_of(str(name), self.names) for name in term.arguments)
            return has(parents[..., effect], cause)

        shape = np.broadcast_shapes(states.shape, parents.shape[:-1])
        found = [np.broadcast_to(part.evaluate(lookup), shape) for part in self.parts]
        if len(found) == 1:
            return found[0]
        rows, which = np.unique(
            np.stack([np.unique(one, return_inverse=True)[1].ravel() for one in found], 1), axis=0, return_inverse=True
        )
        labels = [list(map(label, np.unique(one).tolist())) for one in found]
        return np.array([", ".join(map(list.__getitem__, labels, row)) for row in rows])[which].reshape(shape)


class Seen:
    """Evidence: the variables that were seen, those of them that were on, and any expressions with their values."""

    def __init__(self, see: Evidence, names: Sequence[str]) -> None:
        self.mask = self.on = 0
        self.others: list[tuple[Reading, Any]] = []
        with located("see"):
            for text, value in see.items():
                if text in names:
                    self.mask |= 1 << names.index(text)
                    self.on |= BOOLEAN.index(value, text) << names.index(text)
                else:
                    reading = Reading(text, names)
                    self.others.append((reading, bool(BOOLEAN.index(value, text)) if reading.is_truth else value))

    def agrees(self, states: Ints, parents: Ints) -> Truths:
        found = states & self.mask == self.on
        for reading, value in self.others:
            found = found & (reading.values(states, parents) == value)
        return np.asarray(found)


class Setting(NamedTuple):
    """An intervention. `fixed` is all that it sets: to `on`, to the opposite of the actual, or as in another world."""

    fixed: int = 0
    on: int = 0
    changed: int = 0
    borrowed: tuple[tuple[int, "Setting"], ...] = ()

    @classmethod
    def of(cls, intervention: Intervention, names: Sequence[str], depth: int = 0) -> "Setting":
        if intervention.time or intervention.noise:
            raise SimmelError("do: in a theory, an intervention has no time and no noise")
        if depth > _DEEPEST_NESTING:
            raise SimmelError(f"do: interventions may be nested {_DEEPEST_NESTING} deep")
        masks = {}
        for argument in ("do", "remove", "change"):
            with located(argument):
                masks[argument] = mask_of(index_of(name, names) for name in getattr(intervention, argument))
        nested = {name: nested_intervention(name, value) for name, value in intervention.do.items() if is_nested(value)}
        with located("do"):
            on = mask_of(
                names.index(k) for k, value in intervention.do.items() if k not in nested and BOOLEAN.index(value, k)
            )
        borrowed = tuple((names.index(name), cls.of(other, names, depth + 1)) for name, other in nested.items())
        stated = masks["do"] | masks["remove"]
        return cls(stated | masks["change"], on, masks["change"] & ~stated, borrowed)

    @property
    def is_plain(self) -> bool:
        """Whether it makes sense without an actual world to refer to."""
        return not self.changed and not self.borrowed

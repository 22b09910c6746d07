"""What the causal words mean, and how a speaker and a listener use them.

Caused, enabled, affected and made no difference follow Beller and Gerstenberg (2025). Helped and prevented follow the
discussion in Gerstenberg and Tenenbaum (2017).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.schema import number
from simmel.inference.weights import shares

Array = NDArray[np.float64]

WORDS = ("caused", "enabled", "helped", "affected", "prevented", "almost", "made no difference")


class Role(NamedTuple):
    """What a candidate did, as probabilities.

    Attributes:
        whether, how, sufficient: the aspects of causation.
        active: it moved, or was unusual, and was not just there.
        unique: it alone, of the possible causes, acted directly.
        opposed: in general it works against the outcome.
        happened: the target came about.
    """

    whether: float = 0.0
    how: float = 0.0
    sufficient: float = 0.0
    active: float = 1.0
    unique: float = 0.0
    opposed: float = 0.0
    happened: float = 1.0


_FAMILIAR = (
    Role(1, 1, 1, unique=1),  # a direct hit
    Role(1, 1, 1),  # the start of a chain
    Role(0, 1, 0),  # its middle
    Role(1, 0, 1),  # double prevention
    Role(1, 1, 0),  # one of two joint causes
    Role(0, 1, 1),  # one of two that were each enough
    Role(1, 1, 0, active=0),  # a background condition
    Role(0, 1, 0, unique=1, opposed=0.5),  # a knock that changed little
    Role(0, 0, 0, opposed=1),  # a near miss
    Role(),  # a preempted cause
    Role(),  # a bystander
)
FAMILIAR = (*_FAMILIAR, *(role._replace(happened=0.0) for role in _FAMILIAR))
"""The cases that a listener has in mind, unless others are given."""


def _either(*chances: Array) -> Array:
    return np.asarray(1 - np.prod([1 - chance for chance in chances], axis=0))


@dataclass(frozen=True)
class Conversation:
    """A speaker and a listener who both know the cases that could be meant. Arrays are by case, then word.

    Attributes:
        cases: each is a `Role`, or a mapping with its keys, such as a row of the answer of `explain`.
        vocabulary: the words that the speaker may use.
        optimality: how strongly the speaker prefers the word that singles a case out. It is per case, so that it keeps
            its meaning as cases are added.
        leniency: how true "caused" stays of something that was inactive, or that did not act alone.
        neglect: how true "made no difference" stays of something that only changed how it happened.

    The defaults are Beller and Gerstenberg's fit.
    """

    cases: Sequence[Role | Mapping[str, Any]]
    vocabulary: Sequence[str] = WORDS
    optimality: float = 1.34
    leniency: float = 0.65
    neglect: float = 0.25

    def __post_init__(self) -> None:
        for word in self.vocabulary:
            if word not in WORDS:
                with located("vocabulary"):
                    raise unknown("word", word, WORDS)
        if not self.vocabulary or not self.cases:
            raise SimmelError("a conversation needs at least one word in its vocabulary, and at least one case")
        for name, most in (("optimality", 1000), ("leniency", 1), ("neglect", 1)):
            _check(name, getattr(self, name), most)

    @property
    def truths(self) -> Array:
        """How true each word is of each case."""
        whether, how, sufficient, active, unique, opposed, happened = np.array([_role(c) for c in self.cases]).T
        decisive, leniency = _either(whether, sufficient), np.full(len(how), self.leniency)
        involved = _either(decisive, how)
        meanings = {
            "caused": happened * how * decisive * _either(active, leniency) * _either(unique, leniency),
            "enabled": happened * decisive,
            "helped": involved * (1 - opposed * (1 - decisive)) * _either(how, 1 - sufficient),
            "affected": involved,
            "prevented": (1 - happened) * decisive,
            "almost": opposed * (1 - decisive),
            "made no difference": (1 - decisive) * _either(1 - how, np.full(len(how), self.neglect)),
        }
        return np.column_stack([meanings[word] for word in self.vocabulary])

    def listener(self, depth: int = 1) -> Array:
        """P(case | word). At depth 0 the listener takes words literally, and otherwise thinks of the speaker."""
        weights = self.speaker(depth) if depth else self.truths
        totals = weights.sum(axis=0)
        return np.asarray(np.divide(weights, totals, out=np.zeros_like(weights), where=totals > 0))

    def speaker(self, depth: int = 2) -> Array:
        """P(word | case), for a speaker who thinks of the listener of one depth less. At 0, by truth alone."""
        if depth not in range(101):
            raise SimmelError(f"depth: must be a whole number from 0 to 100, not {brief(depth)}")
        utility = self.optimality * (len(self.cases) * self.listener(depth - 1) if depth else self.truths)
        return shares(utility)


def _role(case: Role | Mapping[str, Any]) -> Role:
    if not isinstance(case, Role | Mapping) or not (isinstance(case, Role) or set(case) & set(Role._fields)):
        raise SimmelError(f"cases: each needs some of the keys {', '.join(Role._fields)}, unlike {brief(case)}")
    role = case if isinstance(case, Role) else Role(**{key: case[key] for key in Role._fields if key in case})
    for name, value in role._asdict().items():
        _check(name, value, 1)
    return role


def _check(name: str, value: object, most: float) -> None:
    with located(name):
        if not 0 <= number(value, {}) <= most:
            raise SimmelError(f"must be from 0 to {most}, not {brief(value)}")

"""The arguments of Sloman and Lagnado's (2005) six experiments, and the figures of their Tables 1 to 6."""

from collections.abc import Iterator
from typing import Any, NamedTuple

Pairs = tuple[tuple[str, str], ...]

SINGLE: Pairs = (("A", "B"),)
CHAIN: Pairs = (("A", "B"), ("B", "C"))
DIAMOND: Pairs = (("A", "B"), ("A", "C"), ("B", "D"), ("C", "D"))
KITE: Pairs = (("A", "B"), ("B", "C"), ("B", "D"), ("C", "E"), ("D", "E"))

TABLE_1 = {
    "causal": {"A": (90, 5, 5), "C": (5, 90, 5)},
    "causal conditional": {"A": (90, 5, 5), "C": (25, 70, 5)},
    "logical conditional": {"A": (45, 55, 0), "C": (30, 70, 0)},
}
"""Percent saying yes, no and don't know. A, B and C are balls 1, 2 and 3."""
TABLE_2 = {
    "causal": {"do": (2.3, 3.9), "see": (2.3, 2.7), "suppose": (2.4, 3.2)},
    "conditional": {"do": (3.0, 4.1), "see": (2.8, 3.3), "suppose": (2.6, 3.0)},
}
"""Mean ratings from 1 to 5, of C and of A."""
TABLE_3 = {
    "causal": {"abstract": (80, 79), "robot": (80, 71), "political": (75, 90)},
    "conditional": {"abstract": (57, 36), "robot": (63, 55), "political": (54, 47)},
}
"""Percent saying yes, to D and to A."""
TABLE_4 = {
    "causal": {"abstract": (70, 74), "robot": (90, 55), "political": (75, 90)},
    "conditional": {"abstract": (45, 50), "robot": (75, 45), "political": (45, 80)},
}
"""Percent saying yes, to E and to B."""
TABLE_5 = {"suppose": (68, 2.6), "do": (89, 5.3)}
TABLE_6 = {"do": (85, 19), "see": (22, 30)}
"""Percent saying yes, to A without B and to B without A."""

_WORDINGS = {"causal": ("{} causes {}",), "both": ("{} causes {}", "if {} then {}")}


class Parameters(NamedTuple):
    """P(effect | its one cause), P(effect | no cause), and the strength of each of two causes, which have no leak."""

    high: float
    low: float
    strength: float


DETERMINISTIC, NOISY = Parameters(1, 0, 1), Parameters(0.9, 0.1, 0.9)


class Item(NamedTuple):
    """One cell of a table. `reported` is its figure as printed."""

    experiment: int
    condition: str
    links: Pairs
    wording: str
    facts: tuple[str, ...]
    question: dict[str, Any]
    reported: float

    @property
    def name(self) -> str:
        (manner, supposed), (_, asked) = list(self.question.items())[:2]
        return f"{self.experiment} {self.condition}: {manner} {supposed}, {asked}?"

    @property
    def human(self) -> float:
        """From 0 to 100."""
        return round(25 * (self.reported - 1), 9) if self.experiment == 2 else self.reported

    def argument(self, parameters: Parameters | None = None, *, still: bool = True) -> dict[str, Any]:
        """By default the links are as the experiment states them: certain, except in Experiment 2."""
        high, low, strength = parameters or (NOISY if self.experiment == 2 else DETERMINISTIC)
        effects = [effect for _, effect in self.links]
        premises = [
            f"{form.format(cause, effect)} with probability {high if effects.count(effect) == 1 else strength}"
            for cause, effect in self.links
            for form in _WORDINGS.get(self.wording, ("if {} then {}",))
        ]
        return {
            "premises": [*premises, *self.facts],
            "base_rates": {effect: low for effect in effects if effects.count(effect) == 1},
            "causal_context": self.wording == "causal conditional",
            "questions": [self.question if still else self.question | {"still": False}],
        }


def _first_two() -> Iterator[Item]:
    for wording, shares in TABLE_1.items():
        for ball, (yes, _, _) in shares.items():
            yield Item(1, wording, CHAIN, wording, (), {"do": "not B", "could": ball, "still": True}, yes)
    for wording, manners in TABLE_2.items():
        for manner, ratings in manners.items():
            for asked, rating in zip("CA", ratings, strict=True):
                yield Item(2, wording, CHAIN, wording, ("A", "C"), {manner: "not B", "would": asked}, rating)


def _middle_two() -> Iterator[Item]:
    designs = ((3, TABLE_3, DIAMOND, ("D",), "not B", "DA"), (4, TABLE_4, KITE, ("A", "E"), "not D", "EB"))
    for number, table, links, facts, supposed, events in designs:
        for wording, stories in table.items():
            for story, shares in stories.items():
                for asked, share in zip(events, shares, strict=True):
                    question = {"suppose": supposed, "would": asked}
                    yield Item(number, f"{wording}, {story}", links, wording, facts, question, share)


def _last_two() -> Iterator[Item]:
    for number, table, facts in ((5, TABLE_5, ()), (6, TABLE_6, ("A", "B"))):
        for manner, shares in table.items():
            for (absent, asked), share in zip((("B", "A"), ("A", "B")), shares, strict=True):
                question = {manner: f"not {absent}", "would": asked, "still": True}
                yield Item(number, "rocket", SINGLE, "both", facts, question, share)


ITEMS = (*_first_two(), *_middle_two(), *_last_two())

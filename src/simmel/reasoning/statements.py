"""The small language of premises: `A causes B`, `if A and not B then C most of the time`, `not D`."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from simmel.core.errors import SimmelError, brief
from simmel.core.schema import number

MOSTLY = 0.9
"""What "most of the time" stands for: the one strength that the paper's text gives (section 8.3)."""

_CHANCE = re.compile(r"(.*?),? (?:with probability (.+)|most of the time)", re.IGNORECASE)
_CONDITIONAL = re.compile(r"if (.+?),? then (.+)", re.IGNORECASE)
_CAUSAL = re.compile(r"(.+?) (cause|prevent)s? (.+)", re.IGNORECASE)
_RESERVED = re.compile(r"\b(if|then|not|and|or|unless|causes?|prevents?|usually|probably|likely)\b|,", re.IGNORECASE)
_FORMS = "write 'A causes B', 'A prevents B', 'if A then B', 'A' or 'not A', with a premise for each alternative"
_MOST_LETTERS = 500


class Claim(NamedTuple):
    """That an event occurs, or that it does not."""

    event: str
    occurs: bool = True

    def __str__(self) -> str:
        return self.event if self.occurs else f"not {self.event}"

    def __invert__(self) -> "Claim":
        return Claim(self.event, not self.occurs)


class Link(NamedTuple):
    """A causal or conditional premise. `probability` is None unless the premise is hedged."""

    antecedents: tuple[Claim, ...]
    consequent: Claim
    causal: bool
    probability: float | None

    @property
    def claims(self) -> tuple[Claim, ...]:
        return (*self.antecedents, self.consequent)

    def __str__(self) -> str:
        wording = "{} causes {}" if self.causal else "if {} then {}"
        return wording.format(conjunction(self.antecedents), self.consequent)


def conjunction(parts: Iterable[Claim]) -> str:
    return " and ".join(map(str, parts))


def claim(text: str) -> Claim:
    words = text.split()
    denied = bool(words) and words[0].lower() == "not"
    event = " ".join(words[denied:])
    if not event or not event.isprintable() or _RESERVED.search(event):
        raise SimmelError(f"cannot read {brief(text)} as one event; {_FORMS}")
    return Claim(event, not denied)


def claims(text: str) -> tuple[Claim, ...]:
    """Claims joined by `and`."""
    found = tuple(sorted(set(map(claim, re.split(r"\band\b", text, flags=re.IGNORECASE)))))
    if len({each.event for each in found}) < len(found):
        raise SimmelError(f"{brief(text)} contradicts itself")
    return found


def premise(text: str, parameters: Mapping[str, float]) -> Link | tuple[Claim, ...]:
    """A link, or some facts."""
    if len(text) > _MOST_LETTERS:
        raise SimmelError(f"a premise may have {_MOST_LETTERS} characters, not {len(text):,}")
    text, probability = _without_hedge(" ".join(text.split()).removesuffix("."), parameters)
    if found := _CONDITIONAL.fullmatch(text):
        return _link(claims(found[1]), claim(found[2]), False, probability)
    if found := _CAUSAL.fullmatch(text):
        effect = claim(found[3])
        return _link(claims(found[1]), effect if found[2].lower() == "cause" else ~effect, True, probability)
    if probability is not None:
        raise SimmelError("a fact is certain; give an event's chance under base_rates")
    return claims(text)


def _without_hedge(text: str, parameters: Mapping[str, float]) -> tuple[str, float | None]:
    if not (found := _CHANCE.fullmatch(text)):
        return text, None
    probability = MOSTLY if found[2] is None else number(found[2], parameters)
    if not 0 < probability <= 1:
        raise SimmelError(f"the probability must be above 0 and at most 1, not {probability:g}")
    return found[1], None if probability == 1 else probability


def _link(antecedents: tuple[Claim, ...], consequent: Claim, causal: bool, probability: float | None) -> Link:
    if any(each.event == consequent.event for each in antecedents):
        raise SimmelError(f"links {consequent.event} to itself")
    return Link(antecedents, consequent, causal, probability)

"""Mental models: Goldvarg and Johnson-Laird's possibilities, as in section 8.2 of Sloman and Lagnado (2005).

"A causes B" and "if A then B" both allow every possibility but A without B. A possibility is a whole number, with a bit
for each event.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from simmel.core.errors import SimmelError
from simmel.reasoning.argument import Argument, Question
from simmel.reasoning.statements import Claim
from simmel.reasoning.verdicts import Verdict

MOST_EVENTS = 20
_SHOWN = 4

Possibilities = NDArray[np.int64]


def mental_models(argument: Argument, question: Question) -> Verdict:
    """Yes if it holds in every possibility, no if in none, and otherwise open. Doing and seeing are alike to it."""
    events, allowed = argument.events, possibilities(argument)
    if not _holds(allowed, events, question.supposed).any():
        return Verdict("open", "nothing follows: the links allow no possibility in which the supposition holds")
    given = [*question.supposed, *argument.facts_apart_from(question.supposed)]
    left, preface = allowed[_holds(allowed, events, given)], ""
    if not len(left):
        left, preface = _nearest(allowed, events, given), "the supposition and the facts conflict; giving up either, "
    holds = _holds(left, events, [question.asked])
    reason = f"{preface}{question.asked} holds in {holds.sum():,} of {len(left):,}: {_listed(left, events)}"
    verdict = Verdict("yes" if holds.all() else "open" if holds.any() else "no", reason)
    return _fallible(verdict, len(allowed), argument.forgetting) if argument.forgetting else verdict


def _fallible(verdict: Verdict, count: int, forgetting: float) -> Verdict:
    """A reasoner who loses track of any possibility guesses, and so errs more as they multiply."""
    kept, ideal = (1 - forgetting) ** count, verdict.value or 0.0
    reason = f"{verdict.reason}; all {count:,} possibilities of the links are kept in mind with probability {kept:.3g}"
    return Verdict.graded(kept * ideal + (1 - kept) / 2, reason)


def possibilities(argument: Argument) -> Possibilities:
    """The fully explicit models of the links."""
    events = argument.events
    if len(events) > MOST_EVENTS:
        raise SimmelError(
            f"mental_models lists the possibilities of up to {MOST_EVENTS} events, not {len(events)}; "
            "name the other accounts to leave it out"
        )
    allowed = np.arange(2 ** len(events), dtype=np.int64)
    for link in argument.links:
        allowed = allowed[~_holds(allowed, events, [*link.antecedents, ~link.consequent])]
    return allowed


def _bits(events: Sequence[str], claims: Iterable[Claim]) -> tuple[int, int]:
    """Which bits the claims speak of, and what they say that those are."""
    places = [(1 << events.index(each.event), each.occurs) for each in claims]
    return sum(bit for bit, _ in places), sum(bit for bit, occurs in places if occurs)


def _holds(among: Possibilities, events: Sequence[str], claims: Iterable[Claim]) -> NDArray[np.bool_]:
    mask, wanted = _bits(events, claims)
    return np.asarray(among & mask == wanted)


def _nearest(allowed: Possibilities, events: Sequence[str], given: Sequence[Claim]) -> Possibilities:
    """The possibilities that give up no more of what is given than they must."""
    mask, wanted = _bits(events, given)
    lost, least = (allowed ^ wanted) & mask, []
    waiting = np.unique(lost)
    while len(waiting):  # the smallest number left can have no subset among the others
        least.append(waiting[0])
        waiting = waiting[waiting & least[-1] != least[-1]]
    return allowed[np.isin(lost, least)]


def _listed(among: Possibilities, events: Sequence[str]) -> str:
    rows = [
        ", ".join(str(Claim(event, bool(one >> place & 1))) for place, event in enumerate(events))
        for one in among[::-1][:_SHOWN].tolist()
    ]
    return " ".join(f"[{row}]" for row in rows) + " ..." * (len(among) > _SHOWN)

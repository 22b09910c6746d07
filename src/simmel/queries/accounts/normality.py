"""The necessity-sufficiency model of Icard, Kominsky and Knobe (2017): P(not C) x necessity + P(C) x sufficiency.

C and E stand for the candidate and the target having their actual values. How normal C is, is its prior probability.
"""

from collections.abc import Iterator

from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Evidence, Situation
from simmel.core.running import progress
from simmel.queries.accounts.inquiry import (
    ZERO,
    Inquiry,
    Judgment,
    Row,
    Shares,
    complement,
    ratio,
    scored,
    total,
    value_of,
    without,
)
from simmel.queries.aspects import Measure

_NUMBERS = ("normality", "necessity", "sufficiency", "strength")


def judge(inquiry: Inquiry) -> Judgment:
    inquiry.insist_on_prior()
    names, actual = inquiry.variables(), inquiry.actual()
    candidates, rows = [_Candidate(inquiry, name) for name in names], {}
    with progress("Judging", len(candidates)) as advance:
        for candidate in candidates:
            rows[candidate.name] = scored(candidate.row(), "strength")
            advance(1)
    unconditioned = ", ".join(candidate.name for candidate in candidates if candidate.unconditioned)
    note = (
        f"No world lacks both the cause and the effect, so sufficiency is P(effect | do(cause)) for: {unconditioned}."
    )
    return Judgment(rows, actual, inquiry.estimates, [note] if unconditioned else [])


class _Candidate:
    def __init__(self, inquiry: Inquiry, name: str) -> None:
        self._inquiry, self.name, self._target = inquiry, name, inquiry.question.target
        self._prior, self.unconditioned = inquiry.prior(name), False

    def row(self) -> Row:
        """The numbers, averaged over the values that the candidate and the target may actually have had."""
        cases = [(share, self._numbers(c, e, world)) for share, c, e, world in self._cases(self._inquiry.question.see)]
        return {name: total(share.times(found[i]) for share, found in cases) for i, name in enumerate(_NUMBERS)}

    def _cases(self, see: Evidence) -> Iterator[tuple[Measure, str, str, Situation]]:
        """Each possible pair of values of the candidate and the target: its probability, and its situation."""
        for cause, share in self._possible(self.name, see).items():
            with_cause = {**see, self.name: value_of(cause)}
            for effect, chance in self._possible(self._target, with_cause).items():
                both = {**with_cause, self._target: value_of(effect)}
                yield share.times(chance), cause, effect, self._inquiry.given(both)

    def _possible(self, name: str, see: Evidence) -> Shares:
        shares = self._inquiry.shares(self._inquiry.given(see).imagine(name, NOTHING))
        return {label: share for label, share in shares.items() if share.value}

    def _numbers(self, cause: str, effect: str, actual: Situation) -> tuple[Measure, ...]:
        normality, others = self._prior.get(cause, ZERO), without(self._prior, cause)
        necessity = total(
            share.times(complement(self._chance(actual, other, effect))) for other, share in others.items()
        )
        sufficiency = self._sufficiency(cause, effect)
        return (
            normality,
            necessity,
            sufficiency,
            total([complement(normality).times(necessity), normality.times(sufficiency)]),
        )

    def _sufficiency(self, cause: str, effect: str) -> Measure:
        """The probability that C would have brought E about, among the worlds that have neither."""
        neither = [(share, world) for share, c, e, world in self._cases({}) if c != cause and e != effect]
        if not neither:
            self.unconditioned = True
            return self._chance(self._inquiry.given({}), cause, effect)
        produced = total(share.times(self._chance(world, cause, effect)) for share, world in neither)
        return ratio(produced, total(share for share, _ in neither))

    def _chance(self, situation: Situation, cause: str, effect: str) -> Measure:
        """The probability of that value of the target, had the candidate had that value."""
        imagined = situation.imagine(self._target, Intervention({self.name: value_of(cause)}))
        return self._inquiry.shares(imagined).get(effect, ZERO)

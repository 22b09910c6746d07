"""Finding what each candidate did, by asking the model through the shared protocol."""

import dataclasses
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from simmel.core.errors import SimmelError, located
from simmel.core.estimates import Estimate
from simmel.core.interventions import NOTHING, Intervention
from simmel.core.model import Directed, Eventful
from simmel.queries.accounts.inquiry import ZERO, Inquiry, value_of
from simmel.queries.asking import watching
from simmel.queries.aspects import Contrast, Measure, aspects_of, measure
from simmel.queries.words.meanings import Role
from simmel.queries.words.sentences import plainly

MOST_CAUSES = 60


class General(NamedTuple):
    """The probability of the outcome before anything is seen, with the candidate and without."""

    present: Measure
    removed: Measure

    @property
    def direction(self) -> int:
        """1 if it makes the outcome likelier, -1 if less likely, and 0 if sampling error could explain the gap."""
        gap = self.present.value - self.removed.value
        return 0 if abs(gap) <= max(2 * math.hypot(self.present.error, self.removed.error), 1e-9) else 1 - 2 * (gap < 0)


class Roles:
    """The outcome is the target's likeliest actual value."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._situation, self._target = inquiry, inquiry.situation, inquiry.question.target
        self._unseen = _before_any_step(inquiry)
        usual = self._situation.causes(self._target)
        self.candidates = inquiry.chosen(usual)
        for argument, listed in (("candidates", self.candidates), ("alternatives", inquiry.alternatives or ())):
            with located(argument):
                self._situation.check_causes(listed)
        self._others = list(usual if inquiry.alternatives is None else inquiry.alternatives)
        if len({*self._others, *self.candidates}) > MOST_CAUSES:
            raise SimmelError(f"words weigh at most {MOST_CAUSES} causes; name fewer candidates and alternatives")
        with located("target"):
            shares = inquiry.actual().distribution
        self.outcome = max(shares, key=shares.__getitem__)
        if shares[self.outcome] < 1 - 1e-9:
            raise SimmelError(
                f"see: leaves {self._target} open, but a sentence is about what happened; say how it went"
            )
        for method in ("general", "_present_states", "_solved", "_states", "_rarity", "_undone"):
            setattr(self, method, functools.cache(getattr(self, method)))

    def _solved(self, contrast: Contrast) -> Estimate:
        return self._inquiry.solved(contrast.quantity(self._situation, self._target))

    def aspects(self, cause: str) -> dict[str, Measure]:
        """As by the 2021 definition, but a preempted cause is not sufficient: it would have had to act otherwise."""
        rivals = self.alternatives(cause)
        wanted = aspects_of(cause, rivals, "2021")
        found = {
            name: measure(wanted[name], {contrast: self._solved(contrast) for contrast, _ in wanted[name]})
            for name in ("difference", "whether", "how", "sufficient")
        }
        part = found.pop("difference")
        if isinstance(self._situation, Eventful):
            alike = self._situation.acts_alike(cause, Intervention(remove=rivals))
            return found if alike else found | {"sufficient": ZERO}
        return found | {name: min(found[name], part) for name in ("how", "sufficient")}

    def role(self, cause: str) -> Role:
        aspects, general = self.aspects(cause), self.general(cause)
        risk = 1 - general.present.value / general.removed.value if general.direction < 0 else 0.0
        return Role(
            **{name: found.value for name, found in aspects.items()},
            active=self._active(cause),
            unique=self._unique(cause),
            opposed=min(1.0, 2 * risk) * self.presence(cause),
            happened=float(plainly(self._target, self.outcome)[1] != "false"),
        )

    def alternatives(self, cause: str) -> list[str]:
        """Unless the user names them, the others that could be needed for the outcome. Obstacles stay put."""
        others = [other for other in self._others if other != cause]
        if self._inquiry.alternatives is not None:
            return others
        passing = self._situation.descendants(cause, others) if isinstance(self._situation, Directed) else ()
        others = [other for other in others if other not in passing]
        return [other for other in others if self._could_be_needed(other, cause, others)]

    def _could_be_needed(self, other: str, cause: str, others: Sequence[str]) -> bool:
        rest = frozenset(others) - {other}
        absences = (frozenset[str](), frozenset([cause]), rest, rest | {cause})
        return any(self._undone(absent | {other}) and not self._undone(absent) for absent in absences)

    def _undone(self, absent: frozenset[str]) -> bool:
        """Whether the outcome goes when these do: without noise in a scene, and otherwise more likely than not."""
        if isinstance(self._situation, Eventful):
            return self._situation.undoes(self._target, Intervention(remove=absent))
        return self._solved(Contrast(Intervention(remove=absent))).distribution.get("true", 0.0) > 0.5

    def general(self, cause: str) -> General:
        """A variable is there in its likeliest state other than the absent one, even if this time it was absent."""
        states = self._present_states(cause)
        kept = Intervention({cause: value_of(max(states, key=states.__getitem__))}) if states else NOTHING
        present, removed = (self._unseen.prior(self._target, {}, one) for one in (kept, Intervention(remove=cause)))
        return General(present.get(self.outcome, ZERO), removed.get(self.outcome, ZERO))

    def presence(self, cause: str) -> float:
        """The probability that it was there at all, on this occasion."""
        return min(1.0, math.fsum(self._present_states(cause).values())) if self._states(cause) else 1.0

    def _present_states(self, cause: str) -> dict[str, float]:
        """In a causal graph, a variable has an absent state, which is what removing it sets."""
        states = self._states(cause)
        if not states or not isinstance(self._situation, Directed):
            return states
        removed = self._unseen.prior(cause, {}, Intervention(remove=cause))
        return {state: p for state, p in states.items() if removed.get(state, ZERO).value < 1 - 1e-9}

    def _states(self, cause: str) -> dict[str, float]:
        """The actual values of a variable. A thing has none."""
        if isinstance(self._situation, Eventful) or not self._unseen.is_variable(cause):
            return {}
        return {state: p.value for state, p in self._inquiry.shares(self._situation.imagine(cause, NOTHING)).items()}

    def _rarity(self, cause: str) -> float:
        prior = self._unseen.prior(cause) if self._states(cause) else {}
        return 1 - sum(share * prior.get(state, ZERO).value for state, share in self._states(cause).items())

    def _active(self, cause: str) -> float:
        """A variable is as active as it is unusual, beside the most unusual of its alternatives."""
        if isinstance(self._situation, Eventful):
            return float(self._situation.is_active(self._target, cause))
        most = max(
            self._rarity(one) for one in [cause, *self._contributors(cause)] if one == cause or self._states(one)
        )
        return min(1.0, self._rarity(cause) / min(most, 0.5)) if most > 1e-12 else 1.0

    def _unique(self, cause: str) -> float:
        if isinstance(self._situation, Eventful):
            return float({cause, *self._others}.intersection(self._situation.partners(self._target)) == {cause})
        return math.prod(1 - self._active(other) for other in self._contributors(cause))

    def _contributors(self, cause: str) -> list[str]:
        """The alternatives that more likely than not had a part in how the outcome came about."""
        parts = {
            other: self._solved(Contrast(Intervention(remove=other), "fine")) for other in self.alternatives(cause)
        }
        return [other for other, found in parts.items() if found.distribution.get("true", 0.0) > 0.5]


def _before_any_step(inquiry: Inquiry) -> Inquiry:
    """What is usual cannot rest on a path that was watched on this occasion."""
    model = inquiry.question.model
    unwatched = watching(model, [] if hasattr(model, "watching") else None)
    return dataclasses.replace(inquiry, question=inquiry.question._replace(model=unwatched))

"""What was learned from watching actors: about the system, about them, and about what to do."""

import copy
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.model import Sampling
from simmel.core.reports import Sheet
from simmel.induction.graphs.posterior import Posterior
from simmel.induction.social.actors import Portrait
from simmel.induction.social.candidates import Candidates
from simmel.induction.social.description import OWN_ENDS
from simmel.induction.social.learners import Lesson
from simmel.induction.social.records import ACTOR, Records
from simmel.induction.social.structures import shares_of, spelled
from simmel.queries.asking import shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simmel.induction.social.theory import SocialTheory

_DEFINITIONS = {
    "social-causal": "social-causal learner: equations 3 and 4 of Goodman, Baker and Tenenbaum (2009)",
    "causal-only": "causal-only learner: equation 2 of Goodman, Baker and Tenenbaum (2009)",
    "gated-encoding": "gated-encoding learner, after Goodman, Baker and Tenenbaum (2009)",
}
_LISTED = 10
"""Structures in `to_dict()`, and structures and actors in the table."""


class SocialPosterior(Posterior):
    """Attributes:
    actors: name -> `wants`, `desire`, `knowledgeable`, `intent` and `beta` -> value -> probability.
    would_do: event -> action -> the probability that the learner would choose it, if it wanted just that event.
    theories: the probability of each rival. Empty if the theory has none.
    """

    def __init__(
        self, theory: "SocialTheory", records: Records, weighed: Candidates, lesson: Lesson, sampling: Sampling
    ) -> None:
        self.learner = theory.actor.learner
        super().__init__(theory.causal, lesson.belief, sampling, _DEFINITIONS[self.learner])
        self.actors, self.would_do = lesson.actors, lesson.would_do
        chances = np.bincount(weighed.rivals, lesson.belief.weights, len(theory.causal.rivals)).clip(0, 1).tolist()
        self.theories = {name: chance for name, chance in zip(theory.causal.rivals, chances, strict=True) if name}
        self._social, self._records, self._shares = theory, records, shares_of(lesson.belief)
        self._others = {"causal_only": weighed.causal, "prior": weighed.prior}

    def with_parameters(self, values: Mapping[str, Any]) -> "SocialPosterior":
        return self._social.with_parameters(values).concluding(self._records, self.sampling)

    def saved(self) -> dict[str, Any]:
        return self._repeatable(self._social.saved(self._records))

    def learn(self, data: Any, sampling: Sampling) -> "SocialPosterior":
        """Go on with more data. An actor of the same name is the same person."""
        return self._social.concluding(self._records + self._social.read_records(data), sampling)

    @cached_property
    def structures(self) -> dict[str, float]:
        """Each structure, as in "A and B -> C", with its probability, the likeliest first."""
        structures, shares = self._shares
        return {spelled(structures[index], self.variables): shares[index].item() for index in self._ranked}

    @cached_property
    def _ranked(self) -> list[int]:
        return list(np.argsort(-self._shares[1].round(14), kind="stable"))

    def _likeliest(self) -> list[dict[str, Any]]:
        (structures, shares), best = self._shares, self._ranked[:_LISTED]
        rows = [{"structure": spelled(structures[i], self.variables), "probability": shares[i].item()} for i in best]
        for name, belief in self._others.items():
            theirs, their_shares = shares_of(belief)
            for row, index in zip(rows, best, strict=True):
                row[name] = float(their_shares[(theirs == structures[index]).all(axis=1)].sum())
        return rows

    def to_dict(self) -> dict[str, Any]:
        social = {"structures": self._likeliest(), "actors": self.actors, "would_do": self.would_do}
        social |= {"theories": self.theories} if self.theories else {}
        return super().to_dict() | {"learner": self.learner, "standard_error": self._error} | copy.deepcopy(social)

    @property
    def _error(self) -> float:
        """The standard error of a probability of 1/2, which is the greatest."""
        return 0.5 / math.sqrt(self.belief.accuracy.effective_samples)

    @property
    def title(self) -> str:
        return f"What the {self.learner} learner concludes"

    def _sheets(self) -> Iterator[Sheet]:
        keys = ("probability", "causal_only", "prior")
        rows = [[shortened(row["structure"]), *(f"{row[key]:.4g}" for key in keys)] for row in self._likeliest()]
        yield Sheet(self.title, ["structure", "probability", "causal only", "prior"], rows, list(self._remarks()))
        if traits := self._traits():
            more = [f"The first {_LISTED} of {len(self.actors):,} actors."] * (len(self.actors) > _LISTED)
            rows = [[label, f"{chance:.4g}"] for label, chance in traits.items()]
            yield Sheet("Who acted", ["trait", "probability"], rows, more)
        yield self.sheet()._replace(title="What causes what")

    def _remarks(self) -> Iterator[str]:
        if self._error:
            yield f"Standard errors are up to about {self._error:.2g}."
        if self.theories:
            yield f"Theories: {', '.join(f'{name} {chance:.4g}' for name, chance in self.theories.items())}."
        for event, choice in self.would_do.items():
            action = max(choice, key=choice.__getitem__)
            yield f"If it wanted {event}, the learner would most likely do {action} ({choice[action]:.3g})."

    def _traits(self) -> dict[str, float]:
        return {
            f"{shortened(name)} {trait}" if name != ACTOR else trait: chance
            for name, portrait in list(self.actors.items())[:_LISTED]
            for trait, chance in _in_words(portrait).items()
        }

    def __repr__(self) -> str:
        return "\n\n".join(sheet.text() for sheet in self._sheets())

    def _repr_html_(self) -> str:
        return "".join(sheet.html() for sheet in self._sheets())

    def figure(self) -> "Figure":
        from simmel.views.learning.intent import lesson_figure

        worth = self.belief.accuracy.effective_samples
        return lesson_figure(self.title, self._likeliest(), self.theories, self._traits(), self.would_do, worth)


def _in_words(portrait: Portrait) -> dict[str, float]:
    """Whatever the theory leaves open about an actor, and always what it wants."""
    words = {f"wants {event}": chance for event, chance in portrait["wants"].items()}
    if all(portrait["knowledgeable"].values()):
        words["is knowledgeable"] = portrait["knowledgeable"]["true"]
    words |= {f"means to {intent}": chance for intent, chance in portrait["intent"].items() if intent != OWN_ENDS}
    return words | {
        f"has beta {beta}": chance for beta, chance in portrait["beta"].items() if len(portrait["beta"]) > 1
    }

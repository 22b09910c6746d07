"""A theory with an `[actor]`: one whose interventions are somebody's choices."""

import copy
import dataclasses
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.model import Sampling
from simmel.core.schema import Header, validated
from simmel.induction.graphs.averaging import Averaging
from simmel.induction.graphs.beliefs import Belief
from simmel.induction.graphs.posterior import Posterior
from simmel.induction.graphs.theory import Theory
from simmel.induction.social.answer import SocialPosterior
from simmel.induction.social.candidates import Candidates, candidates
from simmel.induction.social.description import Actor
from simmel.induction.social.learners import Learner, Lesson
from simmel.induction.social.records import ACTOR, Records, read_records
from simmel.induction.social.repertoire import Repertoire

_DEGREE = 100
"""A choice is no polynomial in the strengths, so they are drawn from a grid far finer than outcomes need."""
_ENOUGH, _MOST_MORE = 50, 64
_TOO_FEW = "few of the drawn models explain the actors' choices"


class _WithActor(Header):
    actor: Actor


class SocialTheory(Averaging):
    """Attributes:
    causal: the same theory without its actor and its data.
    records: the data that its file holds. Queries are answered in their light.
    """

    def __init__(self, content: Mapping[str, Any], path: Path | None = None) -> None:
        self.content, self._path = copy.deepcopy({key: value for key, value in content.items() if key != "data"}), path
        self.causal = Theory({key: value for key, value in self.content.items() if key != ACTOR}, path)
        self.causal.rivals = {
            name: rival._replace(assumptions=dataclasses.replace(rival.assumptions, degree=_DEGREE))
            for name, rival in self.causal.rivals.items()
        }
        self.source, self.target, self.parameters = self.causal.source, self.causal.target, self.causal.parameters
        self.variables, self.hidden, self.tabular = self.causal.variables, self.causal.hidden, self.causal.tabular
        if ACTOR in map(str.lower, self.variables):
            raise SimmelError(f"variables: {ACTOR!r} cannot be a name: data have a column of their own by that name")
        given = {"kind": self.kind, "parameters": dict(self.parameters), ACTOR: content[ACTOR]}
        self.actor, self._repertoires = validated(_WithActor, given).actor, dict[str, Repertoire]()
        with located(ACTOR):
            self.actor.check_use()
        for name in ("", *self.actor.named):
            with located(f"actor.named.{name}" if name else ACTOR):
                self._repertoires[name] = Repertoire(self.actor.person(name), self.variables, self.hidden)
        data = content.get("data")
        with located("data"):
            self.records = self.read_records(path.parent / data if path and isinstance(data, str) else data)

    def __repr__(self) -> str:
        return f"{repr(self.causal).removesuffix('>')}, and an actor>"

    @cached_property
    def learned(self) -> Posterior:
        """What its own data teach, or else its prior."""
        if not len(self.records.cases):
            return self.causal.learned
        return self.concluding(self.records, self.causal.sampling)

    @property
    def belief(self) -> Belief:
        return self.learned.belief

    def with_parameters(self, values: Mapping[str, Any]) -> "SocialTheory":
        other = SocialTheory({**self.content, "parameters": {**self.parameters, **values}}, self._path)
        other.records = self.records
        return other

    def learn(self, data: Any, sampling: Sampling) -> SocialPosterior:
        return self.concluding(self.records + self.read_records(data), sampling)

    def read_records(self, data: Any) -> Records:
        return read_records(data, self.variables, self.hidden, self._repertoire)

    def concluding(self, records: Records, sampling: Sampling) -> SocialPosterior:
        """If few of the drawn models explain the choices, more are drawn."""
        enough, samples = min(_ENOUGH, sampling.samples / 10), sampling.samples
        with located(self.source):
            weighed, lesson = self._weighed(records, sampling)
            while lesson.belief.accuracy.effective_samples < enough:
                if (samples := 4 * samples) > _MOST_MORE * sampling.samples:
                    raise SimmelError(f"{_TOO_FEW}; raise samples, or give strengths as lists, which can be exact")
                with located(f"{_TOO_FEW}, and more cannot be drawn"):
                    weighed, lesson = self._weighed(records, sampling._replace(samples=samples))
        return SocialPosterior(self, records, weighed, lesson, sampling)

    def _weighed(self, records: Records, sampling: Sampling) -> tuple[Candidates, Lesson]:
        weighed = candidates(self.causal, records.cases, sampling)
        learner = Learner(weighed.prior, weighed.causal, self._repertoire)
        if self.actor.learner == "gated-encoding":
            return weighed, learner.gated_encoding(records.shown, self.actor.gate)
        return weighed, learner.social_causal({} if self.actor.learner == "causal-only" else records.shown)

    def saved(self, records: Records | None = None) -> dict[str, Any]:
        """The content of its file, with the data written out."""
        rows = (records or self.records).rows(self.variables, self.hidden)
        return self.content | ({"data": rows} if rows else {})

    def _repertoire(self, name: str) -> Repertoire:
        """Once the theory names anybody, it must name everybody, so that a misspelling cannot pass for a stranger."""
        if name and self.actor.named and name not in self.actor.named:
            raise unknown("actor", name, self.actor.named)
        return self._repertoires[name if self.actor.named else ""]

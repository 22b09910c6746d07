"""An agent's quantities that need nothing played out: what it wants or believes, and its next move."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.estimates import EXACT, Draws, Estimate, ExactRows
from simmel.core.expressions import Expression, Term, Values
from simmel.core.model import Sampling
from simmel.minds.observing.observer import Cases
from simmel.minds.observing.watching import Watching, value_numbers
from simmel.minds.problem import Reals
from simmel.minds.traits import Traits
from simmel.minds.variables import NEXT, Sighting


def by_method(exact: Callable[[], Estimate | None], sampling: Sampling) -> Estimate | None:
    """Take the exact route if it is open, unless the user insists on one route or the other."""
    found = None if sampling.method == "sampling" else exact()
    if found is None and sampling.method == EXACT:
        raise SimmelError("there is no exact route: a prior is continuous, or there are too many cases to go through")
    return found


@dataclass(frozen=True, eq=False)
class Attribution:
    """A quantity that the hypotheses settle, with or without the next move."""

    watching: Watching
    target: Expression
    sighting: Sighting

    @property
    def chunk(self) -> int:
        return self.watching.chunk

    @property
    def labels(self) -> tuple[str, ...]:
        return (
            ()
            if self.target.text in self.watching.variant.traits
            else self.watching.variant.vocabulary.labels(self.target.text)
        )

    def solve(self, sampling: Sampling) -> Estimate | None:
        return by_method(self._exact, sampling)

    def _exact(self) -> Estimate | None:
        watching = self.watching
        if watching.exact is None:
            return None
        if (found := self._marginals(watching.last_shares)) is not None:
            return Estimate.of(found.values, found.probabilities[0].tolist())
        cases, moves = Cases.of(watching.exact.history[-1]), None
        cases = cases.where(cases.log_weight > -np.inf)
        if NEXT in watching.variant.vocabulary.terms([self.target, *self.sighting.expressions]):
            chances = watching.moves(watching.exact, cases)
            case, moves = np.nonzero(chances > -np.inf)
            cases = cases.where(case)._replace(log_weight=cases.log_weight[case] + chances[case, moves])
        return Estimate.exact(self._read(watching.exact.observer.mind.traits, cases, moves), listed=bool(self.labels))

    def timeline(self, sampling: Sampling) -> ExactRows | None:
        """The posterior at the start and after each step, if this is one variable with a list of values."""
        watching, name = self.watching, self.target.text
        if not watching.steps or self.sighting.expressions or name not in watching.listed:
            return None
        if watching.exact:
            return self._marginals(watching.all_shares)
        return ExactRows(watching.listed[name].values, watching.sampled_timelines(sampling)[name])

    def _marginals(self, shares: dict[str, Reals]) -> ExactRows | None:
        variable, weighed = self.watching.listed.get(self.target.text), self.watching.exact
        if variable is None or weighed is None or self.sighting.expressions:
            return None
        index = value_numbers(self.target.text, variable, weighed)
        count, rows = len(variable.values), shares[variable.axis]
        cells = (index + count * np.arange(len(rows))[:, None]).ravel()
        return ExactRows(
            variable.values, np.asarray(np.bincount(cells, rows.ravel(), count * len(rows)), float).reshape(-1, count)
        )

    def sample(self, seed: int, samples: range) -> Draws:
        terms = self.watching.variant.vocabulary.terms([self.target, *self.sighting.expressions])
        return self._read(*self.watching.drawn(seed, samples, moving=NEXT in terms))

    def _read(self, traits: Traits, cases: Cases, moves: Values | None) -> Draws:
        vocabulary = self.watching.variant.vocabulary

        def lookup(term: Term) -> Values:
            if term == NEXT:
                return np.asarray(np.array(vocabulary.moves)[moves])
            return vocabulary.value(str(term), traits, cases.start, cases.trait, cases.aim, cases.state)

        values = vocabulary.as_listed(self.target.text, vocabulary.setting.definitions.evaluate(self.target, lookup))
        return Draws(np.broadcast_to(values, len(cases.aim)), cases.log_weight + self.sighting.log_weights(lookup))

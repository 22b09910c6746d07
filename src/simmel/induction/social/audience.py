"""Everything that the actors' choices say about a list of models, and the limits on working it out."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.priors import Reals
from simmel.core.running import progress
from simmel.induction.graphs.models import Models
from simmel.induction.social.actors import Chooser, Conduct, Portrait, motives_of
from simmel.induction.social.records import Demonstrations
from simmel.induction.social.repertoire import Repertoire

MOST_CELLS = 32_000_000
"""The numbers held for one kind of person, and again for all the different actors together."""
MOST_WORK = 2_000_000_000
"""The numbers that teachers work through, in all their demonstrations and levels."""
_ROUNDS = 200
"""What a fixed point counts as, in levels."""


class Audience:
    """Actors who are described alike and acted alike are weighed once."""

    def __init__(self, repertoire: Callable[[str], Repertoire], models: Models, log_prior: Reals) -> None:
        self._repertoire, self._models, self._log_prior = repertoire, models, log_prior
        self._choosers: dict[Repertoire, Chooser] = {}
        self._conduct: dict[str, Conduct] = {}

    def chooser(self, name: str) -> Chooser:
        if (repertoire := self._repertoire(name)) not in self._choosers:
            _cells(repertoire, len(self._models))
            self._choosers[repertoire] = Chooser(repertoire, self._models, self._log_prior)
        return self._choosers[repertoire]

    def watch(self, shown: Mapping[str, Demonstrations]) -> Reals:
        """log P(everybody's actions | model)."""
        keys = {name: self._key(name, own) for name, own in shown.items()}
        examples, found = {key: name for name, key in keys.items()}, {}
        self._check({name: shown[name] for name in examples.values()})
        with progress("actors", len(examples)) if len(examples) > 1 else nullcontext(lambda _: None) as advance:
            for key, name in examples.items():
                with located(f"actor {name!r}" if len(shown) > 1 else "actor"):
                    found[key] = Conduct(self.chooser(name), *shown[name])
                advance(1)
        self._conduct = {name: found[key] for name, key in keys.items()}
        terms = (count * conduct.log_likelihood for conduct, count in Counter(self._conduct.values()).items())
        return sum(terms, np.zeros(len(self._models)))

    def portraits(self, weights: Reals) -> dict[str, Portrait]:
        drawn = {conduct: conduct.portrait(weights) for conduct in dict.fromkeys(self._conduct.values())}
        return {name: drawn[conduct] for name, conduct in self._conduct.items()}

    def _key(self, name: str, shown: Demonstrations) -> Hashable:
        """Only to a teacher or a learner do the order and the outcomes matter."""
        repertoire = self._repertoire(name)
        if repertoire.person.remembers:
            return repertoire, np.stack([shown.actions, shown.cases.on, shown.cases.unknown]).tobytes()
        return repertoire, np.bincount(shown.actions).tobytes()

    def _check(self, shown: Mapping[str, Demonstrations]) -> None:
        held = work = 0
        for name, own in shown.items():
            repertoire = self._repertoire(name)
            person, cells = repertoire.person, _cells(repertoire, len(self._models))
            held += len(person.intents) * len(motives_of(repertoire)) * len(self._models)
            work += person.remembers * len(own.actions) * (person.depth or _ROUNDS) * max(cells, 5000)
        if held > MOST_CELLS:
            raise SimmelError(
                f"actor: different actors x intents x desires x betas x models come to {held:,}, "
                f"and the limit is {MOST_CELLS:,}"
            )
        if work > MOST_WORK:
            raise SimmelError(
                f"actor: a teacher's or learner's demonstrations x depth x the size of its problem come to {work:,}, "
                f"and the limit is {MOST_WORK:,}"
            )


def _cells(repertoire: Repertoire, models: int) -> int:
    """The size of a person's problem, if it is within the limit."""
    person = repertoire.person
    motives = len(person.beta.values) << sum(0 < chance < 1 for chance in repertoire.wants.values())
    rows = max(len(repertoire.outcomes), len(repertoire.actions) * max(motives, len(repertoire.wants)))
    if rows * models > MOST_CELLS:
        raise SimmelError(
            f"actor: {models:,} models x {rows:,} (outcomes, or actions x desires x betas) is over the limit of "
            f"{MOST_CELLS:,}; allow fewer edges, actions or wants, or draw fewer samples"
        )
    return rows * models

"""Equation 1 of Hagmayer and Mayrhofer (2013), at every level.

Systems share a theory and the values of its shared priors. Given those, each system has a model of its own.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from simmel.core.errors import SimmelError, located
from simmel.core.estimates import EXACT
from simmel.core.model import Sampling
from simmel.core.priors import Reals
from simmel.core.running import checkpoint, progress
from simmel.induction.graphs import integration, routes
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.beliefs import Accuracy, Belief, Mixture
from simmel.induction.graphs.cases import Cases, Systems
from simmel.induction.graphs.models import has
from simmel.induction.graphs.renaming import Renamed, moved_cases
from simmel.inference.weights import log_sum, shares

_MOST_NODES, _FEW = 2500, 16
"""So few listed values are fitted one by one, however long that takes."""
_NEGLIGIBLE, _NO_POLYNOMIAL = 1e-18, 10**9
_FITTING_DRAWS = 800
"""About how many draws go into fitting a proposal for the shared values."""


class Rival(NamedTuple):
    prior: float
    assumptions: Assumptions


class Option(NamedTuple):
    """A theory with its shared values, the log of its prior weight, and what it makes of each system so far."""

    theory: str
    values: Mapping[str, float]
    assumptions: Assumptions
    log_prior: float
    fits: dict[str, Belief]
    draws: int = 0
    """How many draws it is one of, if the values were drawn."""


class Hierarchy:
    """`names` are the variables of all the rivals, in the order of the cases' bits."""

    def __init__(self, rivals: Mapping[str, Rival], names: Sequence[str], systems: Systems, sampling: Sampling) -> None:
        self.rivals, self.names, self.sampling = rivals, tuple(names), sampling
        self.systems = {system: cases.distinct() for system, cases in systems.items() if len(cases)}
        self._beliefs: dict[tuple[str, str | None], Belief] = {}
        self.options = [option for name, rival in rivals.items() if rival.prior for option in self._options(name)]
        if not any(all(self.fit(option, s).is_possible for s in self.systems or [""]) for option in self.options):
            raise self._impossible()

    def _impossible(self) -> SimmelError:
        if not self.systems:
            return SimmelError("structure: no graph has that form and keeps to the theory's other rules")
        Hierarchy(self.rivals, self.names, {}, self.sampling._replace(method=None))
        return SimmelError(
            "data: they are impossible under every model that the theory allows; "
            "a leak above 0 and strengths below 1 make anything possible"
        )

    def _cases(self, assumptions: Assumptions, system: str) -> Cases:
        return moved_cases(self.systems.get(system, Cases.none()), self.names, assumptions.names)

    def _route(self, assumptions: Assumptions, system: str) -> routes.Route:
        choose = routes.last_resort if assumptions.shared else routes.route
        return choose(assumptions, self._cases(assumptions, system), self.sampling)

    def fit(self, option: Option, system: str) -> Belief:
        """What one option makes of a system, which may be new."""
        if system not in option.fits:
            checkpoint()
            own = option.assumptions.names
            found = self._route(option.assumptions, system).belief(len(own))
            if self.sampling.method == EXACT and found.accuracy.method != EXACT:
                raise SimmelError("method: with so many rows, the strengths cannot be integrated over exactly")
            option.fits[system] = found if own == self.names else Renamed(found, own, self.names)
        return option.fits[system]

    def _log_likelihood(self, option: Option) -> float:
        return sum(self.fit(option, system).log_evidence for system in self.systems)

    def _options(self, name: str) -> list[Option]:
        prior, assumptions = self.rivals[name]
        priors = [assumptions.priors[key] for key in assumptions.shared]
        typical = assumptions.given(
            {key: float(p.quantile(np.array([0.5]))[0]) for key, p in zip(assumptions.shared, priors, strict=True)}
        )
        if not priors and len(self.rivals) == 1:
            return [Option(name, {}, assumptions, 0.0, {})]
        ways = [self._route(typical, system) for system in self.systems or [""]]
        work, degrees = sum(way.work for way in ways), [self._degree(assumptions, key) for key in assumptions.shared]
        size, draws = integration.grid_size(priors, degrees), min(max(self.sampling.samples // 2, 100), 50_000)
        is_listed = all(prior.family is None for prior in priors)
        with located(name and f"rivals.{name}"):
            if all(way.gives_evidence for way in ways) or not self.systems:
                if size <= _MOST_NODES and (size * work <= routes.MOST_WORK or (is_listed and size <= _FEW)):
                    points, weights, _ = integration.grid(priors, degrees)
                    return self._settled(name, points, weights + math.log(prior))
                if (draws + _FITTING_DRAWS) * work <= 2 * routes.MOST_WORK and self.sampling.method != EXACT:
                    return self._sampled(name, draws)
            return [self._left_to_chains(name)]

    def _left_to_chains(self, name: str) -> Option:
        assumptions = self.rivals[name].assumptions
        in_edges = any(key in assumptions.edge for key in assumptions.shared)
        if len(self.rivals) > 1 or len(self.systems) > 1 or in_edges or self.sampling.method == EXACT:
            raise SimmelError(
                "this takes the probability of the data under each theory and each shared value, which is out of reach "
                "here. Use fewer variables, rows without gaps, fixed strengths, or a short list of values for each "
                "prior that is shared"
            )
        return Option(name, {}, assumptions, 0.0, {})

    def _degree(self, assumptions: Assumptions, key: str) -> int:
        """Of the likelihood of all the cases and one more, as a polynomial in a shared strength or leak."""
        if key in assumptions.edge:
            return _NO_POLYNOMIAL
        size, cases = len(assumptions), sum((self._cases(assumptions, s) for s in self.systems), Cases.none())
        free, active = (
            np.vstack([has(masks[:, None], np.arange(size)), np.ones(size)])
            for masks in (~cases.fixed, cases.on | cases.unknown)
        )
        links = (assumptions.strength == key) & (assumptions.edge_priors > 0)
        uses = np.minimum(active @ links, assumptions.max_parents) + (assumptions.leak == key)
        return max(int(np.append(cases.counts, 1) @ (uses * free).sum(axis=1)) + 2, 30)

    def _settled(self, name: str, points: Reals, log_priors: Reals, draws: int = 0) -> list[Option]:
        assumptions, options = self.rivals[name].assumptions, []
        with progress("Weighing theories", len(points)) as advance:
            for point, log_prior in zip(points.tolist(), log_priors.tolist(), strict=True):
                values = dict(zip(assumptions.shared, point, strict=True))
                options.append(Option(name, values, assumptions.given(values), log_prior, {}, draws))
                self._log_likelihood(options[-1])
                advance(1)
        return options

    def _sampled(self, name: str, draws: int) -> list[Option]:
        prior, assumptions = self.rivals[name]
        options: list[Option] = []

        def log_likelihood(points: Reals) -> Reals:
            options[:] = self._settled(name, points, np.zeros(len(points)), draws)
            return np.array(list(map(self._log_likelihood, options)))

        nodes = integration.sampled(
            [assumptions.priors[key] for key in assumptions.shared],
            log_likelihood,
            draws,
            self.sampling.seed,
            f"shared/{name}",
        )
        return [
            option._replace(
                log_prior=math.log(prior) + weight - (self._log_likelihood(option) if weight > -math.inf else 0)
            )
            for option, weight in zip(options, nodes.log_weights.tolist(), strict=True)
        ]

    @cached_property
    def log_weights(self) -> Reals:
        """log P(option, data)"""
        return np.array([option.log_prior + self._log_likelihood(option) for option in self.options])

    @cached_property
    def weights(self) -> Reals:
        return shares(self.log_weights) if len(self.options) > 1 else np.ones(1)

    @cached_property
    def _errors(self) -> Reals:
        """The relative error of each weight. That of a drawn one is as large as itself."""
        within = [
            [self.fit(option, system).accuracy.evidence_error for system in self.systems] for option in self.options
        ]
        return np.array(
            [math.hypot(bool(option.draws), *own) for option, own in zip(self.options, within, strict=True)]
        )

    def belief(self, system: str, theory: str | None = None) -> Belief:
        """About a system, which may be new. With a theory, given that it is the true one."""
        if len(self.options) == 1:
            return self.fit(self.options[0], system)
        if (system, theory) not in self._beliefs:
            own = np.flatnonzero([theory in (None, option.theory) for option in self.options])
            kept = own[shares(self.log_weights[own]) > _NEGLIGIBLE]
            parts = [self.fit(self.options[index], system) for index in kept]
            self._beliefs[system, theory] = Mixture(parts, self.log_weights[kept], self._accuracy(), self._errors[kept])
        return self._beliefs[system, theory]

    def _accuracy(self) -> Accuracy:
        accuracies = [fit.accuracy for option in self.options for fit in option.fits.values()]
        if (drawn := np.array([option.draws for option in self.options])).any():
            worth = min(drawn.max(), 1 / max(np.square(self.weights[drawn > 0]).sum(), 1e-9))
            accuracies.append(Accuracy("importance sampling", int(drawn.max()), float(worth)))
        return Accuracy.least(accuracies)

    def theories(self) -> dict[str, tuple[float, float, float]]:
        """Each rival's probability, the standard error of that, and log P(data | rival)."""
        found = {}
        for name, rival in self.rivals.items():
            own = np.array([option.theory == name for option in self.options])
            chance = min(1.0, float(self.weights[own].sum()))
            error = float(np.linalg.norm(self.weights * self._errors * (own - chance)))
            found[name] = chance, error, float(log_sum(self.log_weights[own])) - math.log(rival.prior or 1)
        return found

    def shared(self) -> dict[str, tuple[Reals, Reals]]:
        """The values of each shared prior, and their probabilities given the theory that has it."""
        if len(self.options) == 1 and self.options[0].assumptions.shared:
            fit = self.fit(self.options[0], next(iter(self.systems), ""))
            return {
                key: (values, np.full(len(values), 1 / len(values)))
                for key, values in getattr(fit, "shared", {}).items()
            }
        found = {}
        for name, rival in self.rivals.items():
            own = [index for index, option in enumerate(self.options) if option.theory == name]
            if not (rival.assumptions.shared and own) or self.log_weights[own].max() == -math.inf:
                continue
            for key in rival.assumptions.shared:
                values = np.array([self.options[index].values[key] for index in own])
                found[f"{name}: {key}" if name else key] = values, shares(self.log_weights[own])
        return found

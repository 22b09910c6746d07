"""Learning curves: what was believed after each trial."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.estimates import EXACT
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.induction.graphs.beliefs import Accuracy
from simmel.induction.graphs.cases import Cases
from simmel.induction.graphs.learned import Learned
from simmel.queries.asking import footer

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_STEPS, _LEAST_EACH = 60, 4
"""With more trials than this, evenly spaced ones are taken, but some from every system."""
_EDGES_SHOWN = 4


def _doubt(answer: Learned) -> float:
    """For each pair of variables, the entropy of having this edge, that one, or none. Their sum, in bits."""
    upper = np.triu_indices(len(answer.variables), 1)
    one, other = answer.belief.edges[upper], answer.belief.edges.T[upper]
    chances = np.concatenate([one, other, 1 - one - other])
    return float(-chances[chances > 0] @ np.log2(chances[chances > 0])) + 0.0


class Curve(Report):
    """Lists with an entry for each step. Each system starts with a step before its first trial.

    Attributes:
        trials, systems: how many trials there have been in all, and which system is being learned.
        edges, theories: the probability of each.
        uncertainty: the entropy of each pair's edge, added up, in bits.
        alone: if systems can teach each other, `edges` and `uncertainty` as they would be without transfer.
    """

    def __init__(self, answer: Learned) -> None:
        self._answer, self.trials, self.systems = answer, list[int](), list[str]()
        self._accuracies, self._error = list[Accuracy](), 0.0
        systems = answer.systems or {"": Cases.none()}
        transfers = len(systems) > 1 and len(answer.hierarchy.options) > 1
        total, steps, alone = sum(map(len, systems.values())), [], []
        stops = {name: _stops(len(cases), total) for name, cases in systems.items()}
        with progress("Learning trial by trial", sum(map(len, stops.values()))) as advance:
            before: dict[str, Cases] = {}
            for name, cases in systems.items():
                for stop in stops[name]:
                    self.trials.append(sum(map(len, before.values())) + stop)
                    self.systems.append(name)
                    steps.append(self._step(before | {name: cases[:stop]}))
                    alone += [self._step({name: cases[:stop]}) if before else steps[-1]] if transfers else []
                    advance(1)
                before[name] = cases
        self.edges, self.theories = (_by_key([step[part] for step in steps]) for part in ("edges", "theories"))
        self.uncertainty: list[float] = [step["uncertainty"] for step in steps]
        self.alone: dict[str, Any] = {}
        if transfers:
            self.alone = {
                "edges": _by_key([step["edges"] for step in alone]),
                "uncertainty": [step["uncertainty"] for step in alone],
            }

    def _step(self, systems: dict[str, Cases]) -> dict[str, Any]:
        found = Learned(self._answer.theory, systems, self._answer.sampling)
        self._accuracies.append(found.belief.accuracy)
        self._error = max(self._error, float(found.belief.errors.max()))
        return {"edges": found.edges, "theories": found.theories, "uncertainty": _doubt(found)}

    @property
    def _possible(self) -> dict[str, list[float]]:
        return {edge: chances for edge, chances in self.edges.items() if any(chances)}

    def _provenance(self) -> dict[str, Any]:
        return self._answer.provenance(Accuracy.least(self._accuracies))

    def to_dict(self) -> dict[str, Any]:
        facts = {key: getattr(self, key) for key in ("trials", "systems", "edges", "theories", "uncertainty", "alone")}
        return {"query": "learn", "kind": "theory", **facts, "standard_error": self._error} | self._provenance()

    def sheet(self) -> Sheet:
        edges = sorted(self._possible, key=lambda edge: -round(self.edges[edge][-1], 12))[:_EDGES_SHOWN]
        columns = {**self.theories, **{edge: self.edges[edge] for edge in edges}, "uncertainty": self.uncertainty}
        columns |= {"without transfer": self.alone["uncertainty"]} if self.alone else {}
        rows = [
            [f"{system} {trial}".strip(), *(f"{column[step]:.3f}" for column in columns.values())]
            for step, (system, trial) in enumerate(zip(self.systems, self.trials, strict=True))
        ]
        facts = self._provenance()
        errors = f" Standard errors of edges are at most {self._error:.2g}." * (facts["method"] != EXACT)
        note = f"Uncertainty is the entropy of each pair's edge, added up, in bits.{errors}"
        return Sheet("Learning, trial by trial", ["trial", *columns], rows, [note, footer(facts)])

    def figure(self) -> "Figure":
        from simmel.views.learning.curves import Chart, curve_figure

        alone = {"": self.alone["uncertainty"]} if self.alone else {}
        charts = [
            Chart("Probability of each theory", self.theories, {}, 1),
            Chart("Probability of each edge", self._possible, {}, 1),
            Chart("Uncertainty about the edges, in bits", {"": self.uncertainty}, alone, None),
        ]
        return curve_figure("Learning, trial by trial", self.trials, self.systems, [c for c in charts if c.lines])


def _stops(count: int, total: int) -> list[int]:
    steps = min(count, max(_LEAST_EACH, math.ceil(_MOST_STEPS * count / max(total, 1))))
    return [round(count * step / max(steps, 1)) for step in range(steps + 1)]


def _by_key(steps: Sequence[dict[str, float]]) -> dict[str, list[float]]:
    return {key: [step[key] for step in steps] for key in steps[0]}

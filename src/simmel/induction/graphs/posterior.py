"""A posterior over a theory's models, as an answer that is a model too."""

import itertools
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import SimmelError, unknown
from simmel.core.estimates import EXACT
from simmel.core.model import Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.induction.graphs.averaging import Averaging
from simmel.induction.graphs.beliefs import Accuracy, Belief
from simmel.induction.graphs.models import Ints, adjacency
from simmel.queries.asking import SAMPLES, footer, shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from simmel.induction.graphs.theory import Theory

_EDGES_SHOWN, _GRAPHS_LISTED = 30, 10


class Posterior(Averaging, Report):
    """`answer["A->B"]` is the probability of that edge."""

    def __init__(self, theory: "Theory", belief: Belief, sampling: Sampling, definition: str) -> None:
        self.theory, self._belief, self.sampling, self.definition = theory, belief, sampling, definition
        self.source, self.target, self.parameters = theory.source, theory.target, theory.parameters
        self.variables, self.tabular = theory.variables, theory.tabular

    @property
    def belief(self) -> Belief:
        return self._belief

    def with_parameters(self, values: Mapping[str, Any]) -> Averaging:
        raise SimmelError(f"{', '.join(values)} would change what was learned; set it in the theory and learn again")

    def _repeatable(self, content: Mapping[str, Any]) -> dict[str, Any]:
        """A theory's file, with whatever it takes to draw this answer again."""
        samples, seed, _, method = self.sampling
        kept = {key: value for key, value in content.items() if key != "learned_with"}
        if (samples, seed, method) == (SAMPLES, 0, None):
            return kept
        return kept | {"learned_with": {"samples": samples, "seed": seed} | ({"method": method} if method else {})}

    def by_edge(self, matrix: np.ndarray) -> dict[str, Any]:
        pairs = itertools.permutations(enumerate(self.variables), 2)
        return {f"{cause}->{effect}": matrix[i, j].item() for (i, cause), (j, effect) in pairs}

    @cached_property
    def edges(self) -> dict[str, float]:
        """ "A->B" -> probability, for every ordered pair."""
        return self.by_edge(self.belief.edges)

    def __getitem__(self, edge: str) -> float:
        if (key := "".join(str(edge).split())) not in self.edges:
            raise unknown("edge", edge, self.edges)
        return self.edges[key]

    def _edges_of(self, graph: Ints) -> list[str]:
        return [f"{self.variables[i]}->{self.variables[j]}" for i, j in np.argwhere(adjacency(graph))]

    def graphs(self, most: int = _GRAPHS_LISTED) -> list[dict[str, Any]]:
        """The likeliest graphs, best first, each with its `edges` and `probability`."""
        graphs, chances = self.belief.graphs(most)
        return [{"edges": self._edges_of(g), "probability": p} for g, p in zip(graphs, chances.tolist(), strict=True)]

    def provenance(self, accuracy: Accuracy | None = None) -> dict[str, Any]:
        accuracy = accuracy or self.belief.accuracy
        facts: dict[str, Any] = {key: text for key, text in accuracy.diagnostics.items() if key == "warning"}
        facts |= {"diagnostics": dict(accuracy.diagnostics)} if accuracy.diagnostics else {}
        return facts | {
            "method": accuracy.method,
            "seed": self.sampling.seed,
            "samples": accuracy.samples,
            "effective_samples": None if accuracy.method == EXACT else accuracy.effective_samples,
            "definition": self.definition,
            "version": __version__,
        }

    def to_dict(self) -> dict[str, Any]:
        errors = self.by_edge(self.belief.errors)
        facts: dict[str, Any] = {
            "query": "learn",
            "kind": self.kind,
            "variables": list(self.variables),
            "edges": dict(self.edges),
        }
        facts |= {
            "graphs": self.graphs(_GRAPHS_LISTED if len(self.variables) <= 10 else 1),
            "standard_errors": errors,
            "standard_error": max(errors.values(), default=0.0),
        }
        return facts | self.provenance()

    def sheet(self) -> Sheet:
        facts = self.provenance()
        shown = sorted((edge for edge, p in self.edges.items() if p), key=lambda edge: -round(self.edges[edge], 12))
        columns = {"probability": {edge: f"{p:.4g}" for edge, p in self.edges.items()}} | self._columns()
        if facts["method"] != EXACT:
            columns["standard error"] = {edge: f"{e:.2g}" for edge, e in self.by_edge(self.belief.errors).items()}
        rows = [[edge, *(column.get(edge, "") for column in columns.values())] for edge in shown[:_EDGES_SHOWN]]
        notes = [f"The likeliest {_EDGES_SHOWN} of {len(shown):,} edges; to_dict() has them all."] * (
            len(shown) > _EDGES_SHOWN
        )
        best = self.graphs(1)[0]
        links = shortened(", ".join(best["edges"])) or "no edges"
        notes.append(f"The likeliest graph, at {best['probability']:.3g}, has {links}.")
        return Sheet(self.title, ["edge", *columns], rows, [*notes, *self._notes(), footer(facts)])

    @property
    def title(self) -> str:
        return "What causes what"

    def _columns(self) -> dict[str, dict[str, str]]:
        return {}

    def _notes(self) -> list[str]:
        return []

    def figure(self) -> "Figure":
        from simmel.views.learning.graphs import graph_figure

        return graph_figure(self.title, self.variables, self.theory.hidden, self.belief.edges)

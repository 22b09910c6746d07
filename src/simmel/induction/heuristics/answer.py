"""What `learn` answers by a heuristic."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.priors import Reals
from simmel.core.reports import Report, Sheet
from simmel.core.version import __version__
from simmel.induction.graphs.assumptions import Assumptions
from simmel.induction.graphs.cases import Cases, read_systems
from simmel.induction.graphs.models import Ints
from simmel.induction.heuristics.failures import count_failures, fewest_failures
from simmel.induction.heuristics.local import local_links

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEURISTICS = {
    "failures": ("counting failures", "the share of the connected structures with fewest failures that have the link"),
    "local": ("local computations", "the chance that a learner who takes up links trial by trial holds the link"),
}
"""Each method's name in words, and what its numbers are."""
_LOCAL_DEFAULTS = {"uptake": 1.0, "revision": 0.0}
_EDGES_SHOWN = 30


def by_heuristic(method: str, theory: Assumptions, parameters: Mapping[str, float], data: Any) -> "Guess":
    """Of the theory, a heuristic uses only which links are possible, which are certain and which prevent."""
    systems = read_systems(data, theory.names, theory.hidden)
    cases = list(systems.values())[-1] if systems else Cases.none()
    observed = np.array([name not in theory.hidden for name in theory.names])
    required = theory.bound(theory.edge, 0) == 1
    allowed = required | ((theory.edge_priors > 0) & observed & observed[:, None])
    notes = [f"Only the last system, {list(systems)[-1]}, is used."] if len(systems) > 1 else []
    notes += ["A hidden variable has only the links that the theory requires."] * bool(theory.hidden)
    constrained = theory.structure != "any" or theory.max_parents < len(theory) - 1
    if constrained and (method == "local" or theory.structure == "any"):
        notes.append(f"This heuristic does not keep to {'max_parents' if theory.structure == 'any' else 'structure'}.")
    if method == "failures":
        failures = count_failures(theory, cases)
        return Guess(method, theory, fewest_failures(theory, failures, allowed, required), notes, failures)
    settings = _local_settings(parameters)
    held = np.maximum(local_links(theory, cases, allowed, **settings), required)
    if not cases.fixed.any() and (allowed & allowed.T).any():
        notes.append("No row has an intervention, so there is no cue wherever the theory allows both directions.")
    return Guess(method, theory, held, notes, settings=settings)


def _local_settings(parameters: Mapping[str, float]) -> dict[str, float]:
    settings = {name: parameters.get(name, default) for name, default in _LOCAL_DEFAULTS.items()}
    for name, value in settings.items():
        if not 0 <= value <= 1:
            raise SimmelError(f"parameters.{name}: must be from 0 to 1, not {brief(value)}")
    return settings


@dataclass(frozen=True, repr=False)
class Guess(Report):
    """The links that a heuristic arrives at. `answer["A->B"]` is one of them. It is not a posterior, nor a model."""

    method: str
    theory: Assumptions
    shares: Reals
    notes: Sequence[str]
    failures: Ints | None = None
    settings: Mapping[str, float] = field(default_factory=dict)

    def _by_edge(self, matrix: np.ndarray) -> dict[str, Any]:
        names = self.theory.names
        return {f"{names[i]}->{names[j]}": matrix[i, j].item() for i, j in itertools.permutations(range(len(names)), 2)}

    @property
    def edges(self) -> dict[str, float]:
        return self._by_edge(self.shares.round(12).clip(0, 1))

    def __getitem__(self, edge: str) -> float:
        if (key := str(edge).replace(" ", "")) not in (edges := self.edges):
            raise unknown("edge", edge, edges)
        return edges[key]

    def to_dict(self) -> dict[str, Any]:
        facts = {"query": "learn", "kind": "theory", "variables": list(self.theory.names), "edges": self.edges}
        facts |= (
            {"parameters": dict(self.settings)} if self.failures is None else {"failures": self._by_edge(self.failures)}
        )
        how = {"method": self.method, "samples": 0, "standard_error": 0.0, "definition": HEURISTICS[self.method][1]}
        return facts | how | {"notes": list(self.notes), "version": __version__}

    @property
    def title(self) -> str:
        return f"What causes what, by {HEURISTICS[self.method][0]}"

    def sheet(self) -> Sheet:
        columns = {"share": self.edges} | ({} if self.failures is None else {"failures": self._by_edge(self.failures)})
        order = sorted(columns["share"], key=lambda edge: -columns["share"][edge])
        rows = [
            [edge, *(f"{round(column[edge], 4):.12g}" for column in columns.values())] for edge in order[:_EDGES_SHOWN]
        ]
        notes = [f"The first {len(rows)} of {len(order):,} edges; to_dict() has them all."] * (len(rows) < len(order))
        notes += [f"{name.capitalize()} is {value:g}." for name, value in self.settings.items()]
        meaning = f"A heuristic, not a posterior: each number is {HEURISTICS[self.method][1]}. Simmel {__version__}."
        return Sheet(self.title, ["edge", *columns], rows, [*notes, *self.notes, meaning])

    def figure(self) -> "Figure":
        from simmel.views.learning.graphs import graph_figure

        return graph_figure(self.title, self.theory.names, self.theory.hidden, self.shares)

"""How responsible a block is for the others' staying up (Zhou et al., 2023)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simmel.core.errors import SimmelError, located, unknown
from simmel.core.estimates import Estimate
from simmel.core.estimation import estimate
from simmel.core.interventions import Intervention, Names, names
from simmel.core.model import Model, Sampling
from simmel.core.reports import Report, Sheet
from simmel.queries.asking import SAMPLES, asking, footer, provenance
from simmel.towers.blocks import actual_clip, under_gravity
from simmel.towers.falling import falls

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TITLE = "How responsible each block is for the rest"
_DEFINITION = "The share of the other blocks that stayed up, but would have fallen without it"


@dataclass(frozen=True, repr=False)
class Responsibility(Report):
    """`answer["b3"]` is one block's responsibility, from 0 to 1."""

    sampling: Sampling
    shares: Mapping[str, Estimate]

    def __getitem__(self, block: str) -> float:
        if block not in self.shares:
            raise unknown("candidate", block, self.shares)
        return self.shares[block].mean or 0.0

    def to_dict(self) -> dict[str, Any]:
        return {
            "responsibility": {block: self[block] for block in self.shares},
            "standard_error": {block: found.standard_error for block, found in self.shares.items()},
        } | provenance(list(self.shares.values()), self.sampling, _DEFINITION)

    def sheet(self) -> Sheet:
        rows = [[block, f"{self[block]:.3f}", f"{found.standard_error:.3f}"] for block, found in self.shares.items()]
        notes = [f"{_DEFINITION}.", footer(self.to_dict())]
        return Sheet(_TITLE, ["block", "responsibility", "standard error"], rows, notes)

    def figure(self) -> "Figure":
        from simmel.views.histograms import mean_interval
        from simmel.views.objects.blocks import blocks_figure

        bars = {block: (self[block], mean_interval(found)) for block, found in self.shares.items()}
        return blocks_figure(_TITLE, "Share of the others that would fall", bars)


def responsibility(
    scene: Model,
    candidates: Names | None = None,
    *,
    into: str | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> Responsibility:
    """For each candidate, the share of the other blocks that stayed up, but would have fallen without it.

    The candidates are all movable bodies unless stated. The other arguments are those of `falls`.
    """
    scene, sampling = under_gravity(scene), Sampling.checked(samples, seed, workers)
    actual, blocks = falls(scene, into=into, watched=True), scene.description.movers
    with asking(scene, {}, sampling):
        situation, candidates = actual_clip(scene), blocks if candidates is None else candidates
        with located("candidates"):
            situation.check_causes(candidates := names("candidates", candidates))
            if not candidates:
                raise SimmelError("the list is empty; leave it out to judge every block")
        quantities = []
        for candidate in candidates:
            others = [block for block in blocks if block != candidate]
            target = _share([block for block in others if not actual[block]], len(others), into)
            quantities.append(situation.imagine(target, Intervention(remove=candidate)))
        return Responsibility(sampling, dict(zip(candidates, estimate(quantities, sampling), strict=True)))


def _share(standing: list[str], others: int, into: str | None) -> str:
    if not standing:
        return "0.0"
    return f"count_{'fell(' if into is None else f'entered({into}, '}{', '.join(standing)}) / {others}"

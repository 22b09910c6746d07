"""In what order should these blocks be moved, and how hard is that?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from simmel.core import limits, randomness
from simmel.core.errors import NoPlanError, SimmelError, located
from simmel.core.model import Model, Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.core.schema import number
from simmel.queries.asking import SAMPLES, footer, provenance
from simmel.towers.blocks import upright
from simmel.towers.building.moves import Builder, Move
from simmel.towers.building.risks import Risks
from simmel.towers.building.search import Job, TooHardError, cheapest
from simmel.towers.building.site import Site, members

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SEARCH_SAMPLES = 64
_MOST_SIMULATED = 300
"""The search for the very best order is given up after simulating this many groups of blocks."""
_DEFINITION = "difficulty = effort + caution x the sum of the steps' risks, for the order that makes it least"


class Step(NamedTuple):
    """One move. `source` is "start" or "aside" and `destination` is "target" or "aside".

    The other hand is `holding` a block meanwhile, and a hand must stay on `held` afterwards. `risk` is the chance that
    something falls.
    """

    block: str
    source: str
    destination: str
    holding: str | None
    held: str | None
    effort: float
    risk: float
    standard_error: float

    @property
    def words(self) -> str:
        act = f"place {self.block}" if self.destination == "target" else f"put {self.block} aside"
        act += f", holding {self.holding}" if self.holding else ""
        return act + (", and keep hold" if self.held == self.block else "")


@dataclass(frozen=True, repr=False)
class Construction(Report):
    """How to build a tower. `optimal` is false if there were too many orders to be sure of the best."""

    steps: Sequence[Step]
    caution: float
    optimal: bool
    moves: Sequence[Move]
    risks: Risks

    @property
    def order(self) -> list[str]:
        return [step.block for step in self.steps]

    @property
    def hands(self) -> int:
        """Two are used only if no order can be done with one."""
        return 1 + any(step.holding or step.held for step in self.steps)

    @property
    def effort(self) -> float:
        return math.fsum(step.effort for step in self.steps)

    @property
    def risk(self) -> float:
        """The chance that something falls at some step, if each step has noise of its own."""
        return 1 - math.prod(1 - step.risk for step in self.steps)

    @property
    def difficulty(self) -> float:
        return self.effort + self.caution * math.fsum(step.risk for step in self.steps)

    @property
    def standard_error(self) -> float:
        """Of the difficulty, at most: the steps share their random numbers, so their errors are simply added."""
        return self.caution * math.fsum(step.standard_error for step in self.steps)

    def to_dict(self) -> dict[str, Any]:
        keys = ("order", "hands", "effort", "risk", "caution", "difficulty", "standard_error", "optimal")
        facts = {key: getattr(self, key) for key in keys} | {"needs_two_hands": self.hands == 2}
        facts |= {"steps": [step._asdict() for step in self.steps]}
        return facts | provenance(list(self.risks.estimates.values()), self.risks.sampling, _DEFINITION)

    def _title(self) -> str:
        if not self.steps:
            return "The tower is already built"
        moves = f"{len(self.steps)} move{'s' * (len(self.steps) > 1)}"
        return f"It takes {moves} and {('one hand', 'two hands')[self.hands - 1]}: difficulty {self.difficulty:.3g}"

    def sheet(self) -> Sheet:
        rows = [
            [f"{count}. {step.words}", f"{step.effort:.2f}", f"{step.risk:.3f}", f"{step.standard_error:.3f}"]
            for count, step in enumerate(self.steps, start=1)
        ]
        notes = [
            f"Difficulty is the effort ({self.effort:.3g}), plus {self.caution:.3g} times the sum of the risks. "
            f"The chance that something falls at some step is {self.risk:.3f}.",
            *["There were too many orders to compare them all, so a better one may exist."] * (not self.optimal),
        ]
        return Sheet(self._title(), ["move", "effort", "risk", "error"], rows, [*notes, footer(self.to_dict())])

    def figure(self) -> "Figure":
        from simmel.views.objects.storyboards import Frame, storyboard

        site = self.risks.site

        def blocks(filled: int) -> dict[str, Any]:
            return {site.bodies[place].name: site.bodies[place].pieces for place in members(filled)}

        frames = [Frame("At the start", "", blocks(site.first))] * bool(site.first)
        for count, (step, move) in enumerate(zip(self.steps, self.moves, strict=True), start=1):
            was = None if move.source is None else site.bodies[move.source].pieces
            held, risk = [name for name in (step.holding, step.held) if name], f"risk {step.risk:.2f}"
            frames.append(Frame(f"{count}. {step.words}", risk, blocks(move.after.filled), step.block, was, held))
        return storyboard(self._title(), site.target, frames)


def build(
    target: Model,
    start: Model | None = None,
    *,
    hands: int = 2,
    caution: float | None = None,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
) -> Construction:
    """The order of moves that makes the target with the least effort and risk. Raises `NoPlanError` if there is none.

    Args:
        target: a scene with the blocks where they should end. Its noise gives the risks.
        start: one with the same bodies, where they are now. By default the blocks lie aside, out of the way.
        hands: the most that may be used.
        caution: the effort that it is worth to avoid a fall. The default is the least effort of the whole job.
        samples, seed, workers: as for `predict`.
    """
    sampling, hands = Sampling.checked(samples, seed, workers), limits.whole_number("hands", hands, 1, 2)
    layouts = upright(target), None if start is None else upright(start)
    with located(target.source):
        builder = Builder(site := Site(*layouts))
        caution = _caution(caution, builder)
        _check_standing(site)
        moves, optimal = _all_moves(builder, hands, caution, sampling)
        risks = Risks(site, sampling._replace(seed=randomness.stream(sampling.seed, "build")))
        steps = list(_steps(moves, risks))
    return Construction(steps, caution, optimal, moves, Risks(site, sampling, risks.estimates))


def _caution(given: float | None, builder: Builder) -> float:
    with located("caution"):
        if given is not None and number(given, {}) < 0:
            raise SimmelError(f"must not be negative, not {given}")
    return builder.least_effort(builder.site.first) if given is None else number(given, {})


def _check_standing(site: Site) -> None:
    for what, filled in (("target", site.goal), ("start", site.first)):
        for stack in site.tottering(filled):
            raise NoPlanError(f"no plan: the {what} cannot stand; nothing balances {', '.join(site.names(stack))}")


def _all_moves(builder: Builder, hands: int, caution: float, sampling: Sampling) -> tuple[list[Move], bool]:
    """Also whether they are known to be the best."""
    moves, optimal, site = list[Move](), True, builder.site
    for places in site.jobs():
        job = _with_fewest_hands(Job(builder, places, moves[-1].after.filled if moves else site.first, hands))
        more, best = _best_order(job, caution, sampling)
        moves, optimal = moves + more, optimal and best
    return moves, optimal


def _with_fewest_hands(job: Job) -> Job:
    for hands in (1, 2):
        if cheapest(job._replace(hands=hands), lambda _: 0, hasty=True) is not None:
            if hands > job.hands:
                raise NoPlanError("no plan: with one hand something falls in every order; it needs two hands")
            return job._replace(hands=hands)
    raise NoPlanError("no plan: the target stands, but even with two hands something falls in every order")


def _best_order(job: Job, caution: float, sampling: Sampling) -> tuple[list[Move], bool]:
    risks = Risks(job.builder.site, sampling._replace(samples=min(sampling.samples, _SEARCH_SAMPLES)))

    def penalty(move: Move) -> float:
        return caution * risks.of(move)[0] if caution else 0.0

    def rationed(move: Move) -> float:
        if len(risks.estimates) > _MOST_SIMULATED:
            raise TooHardError
        return penalty(move)

    try:
        return cheapest(job, rationed) or [], True
    except TooHardError:
        return cheapest(job, penalty, hasty=True) or [], False


def _steps(moves: Sequence[Move], risks: Risks) -> Iterator[Step]:
    names: dict[int | None, str] = {place: body.name for place, body in enumerate(risks.site.bodies)}
    with progress("Simulating steps", len(moves)) as advance:
        for move in moves:
            ends = "aside" if move.source is None else "start", "aside" if move.destination is None else "target"
            hands = names.get(move.holding), names.get(move.after.held)
            yield Step(risks.site.blocks[move.block], *ends, *hands, move.effort, *risks.of(move))
            advance(1)

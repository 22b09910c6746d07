"""How long to simulate, in what detail and with which objects, by accuracy against cost.

Smith et al. propose carrying the analysis of Vul et al. (2014) over from the number of samples to these. A scene's
priors say which questions come up, and the right answer to each is that of its run without noise.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simmel.core import limits, randomness
from simmel.core.errors import SimmelError, brief, located
from simmel.core.estimates import Estimate
from simmel.core.expressions import Values
from simmel.core.interventions import NOTHING, Intervention, Names, names
from simmel.core.model import Model, Sampling
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.physics.interventions.changes import Changes, check_removable
from simmel.physics.outcomes.final_state import Reader
from simmel.physics.scene import Scene
from simmel.physics.uncertainty.chance import Chance, prior_stream
from simmel.physics.world import Conditions
from simmel.process.checking import amount, scene_of
from simmel.queries.asking import footer, provenance, target_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_QUESTIONS, MOST_OBJECTS, MOST_SETTINGS = 100_000, 30, 10
_RUNS = 7
"""So many rollouts are made of each question, which is the most that a way may take."""
_LENGTHS, _COARSENINGS = (1, 0.75, 0.5, 0.25), (1, 4, 16)
_DEFINITION = "P(the majority of k rollouts gives the outcome of the run without noise) - cost x k x steps x bodies"


class Setting(NamedTuple):
    """What a rollout lasts and steps by, in seconds, and what it leaves out."""

    length: float
    step: float
    without: tuple[str, ...] = ()


class Way(NamedTuple):
    """The majority of `k` rollouts. With none, it is a guess at the commoner answer."""

    setting: Setting
    k: int
    accuracy: float
    cost: float

    @property
    def value(self) -> float:
        return self.accuracy - self.cost

    @property
    def facts(self) -> dict[str, Any]:
        setting = self.setting._asdict() | {"without": list(self.setting.without)}
        return (setting if self.k else {}) | {key: getattr(self, key) for key in ("k", "accuracy", "cost", "value")}


@dataclass(frozen=True, repr=False)
class Economy(Report):
    """`best` is the way that was worth most, and `full` the scene as it is. Both were tried again on new questions."""

    target: str
    best: Way
    full: Way
    guess: Way
    tried: Sequence[Way]
    sampling: Sampling

    def to_dict(self) -> dict[str, Any]:
        count = self.sampling.samples
        found = Estimate({"true": self.best.accuracy}, method="sampling", samples=count, effective_samples=count)
        ways = {key: getattr(self, key).facts for key in ("best", "full", "guess")}
        facts = {"query": "economize", "target": self.target, **ways, "tried": [way.facts for way in self.tried]}
        return facts | {"standard_error": found.standard_error} | provenance([found], self.sampling, _DEFINITION)

    def sheet(self) -> Sheet:
        facts, ways = self.to_dict(), (("best", self.best), ("the full scene", self.full), ("a guess", self.guess))
        header = ["way", "rollouts", "length", "step", "without", "accuracy", "cost", "value"]
        note = (
            f"The best of {len(self.tried):,} ways. Its accuracy has a standard error of {facts['standard_error']:.2g}."
        )
        return Sheet(f"How to simulate {self.target}", header, [_row(*own) for own in ways], [note, footer(facts)])

    def figure(self) -> "Figure":
        from simmel.views.objects.process import economy_figure

        ways = {"the full scene": self.full, "best": self.best}
        marked = {name: (way.cost, way.accuracy) for name, way in ways.items() if way.k}
        points = [(way.cost, way.accuracy) for way in self.tried if way.k]
        return economy_figure(self.sheet().title, points, marked, self.guess.accuracy)


def _row(name: str, way: Way) -> list[str]:
    length, step, without = way.setting
    setting = [f"{length:.3g} s", f"{step:.3g} s", ", ".join(without) or "nothing"] if way.k else [""] * 3
    return [name, str(way.k), *setting, *(f"{own:.3f}" for own in (way.accuracy, way.cost, way.value))]


class Questions:
    """Draws from a scene's priors, with their right answers. Every setting meets the same ones, and the same noise."""

    def __init__(self, scene: Scene, target: str, cost: float, sampling: Sampling) -> None:
        self._scene, self._target, self._cost, self._sampling = scene, target, cost, sampling
        self._drawn = Chance(sampling.seed, range(sampling.samples)).values(scene.priors)
        self._right = self._answers(NOTHING, 1, noise=False)[:, 0]
        self.guess = Way(Setting(0, 0), 0, float(max(self._right.mean(), 1 - self._right.mean())), 0.0)

    def _answers(self, intervention: Intervention, runs: int, *, noise: bool = True) -> Values:
        changes = Changes(self._scene.stage, intervention)
        outcomes = changes.after.outcomes
        with located("target"):
            expression = outcomes.read(self._target)
        world = Conditions.ahead(changes, outcomes.pairs_in([expression]), noise=noise)._replace(uncertain=True).world()
        reader = Reader.of(world, lambda end: [outcomes.evaluate(expression, end)])
        chosen = {prior_stream(name): values.repeat(runs) for name, values in self._drawn.items()}
        chance = Chance(self._sampling.seed, range(self._sampling.samples * runs), chosen)
        world.warm_up()
        (answers,) = chance.in_parts(reader.under, world.chunk, self._sampling.workers)
        if answers.dtype != bool:
            raise SimmelError(f"target: {self._target} is not true or false; ask a comparison")
        return answers.reshape(-1, runs)

    def ways(self, setting: Setting) -> list[Way]:
        """For each odd k. The chance that most of k rollouts are right, of those that were made, is hypergeometric."""
        answers = self._answers(
            Intervention({"duration": setting.length, "step": setting.step}, setting.without), _RUNS
        )
        shares = np.bincount((answers == self._right[:, None]).sum(axis=1), minlength=_RUNS + 1) / len(answers)
        bodies = len(self._scene.description.bodies.keys() - set(setting.without))
        cost = self._cost * math.ceil(setting.length / setting.step - 1e-9) * bodies
        return [Way(setting, k, float(shares @ _majorities(k)), k * cost) for k in range(1, _RUNS + 1, 2)]


def _majorities(k: int) -> list[float]:
    picks = range(k // 2 + 1, k + 1)
    counts = (sum(math.comb(right, n) * math.comb(_RUNS - right, k - n) for n in picks) for right in range(_RUNS + 1))
    return [count / math.comb(_RUNS, k) for count in counts]


def economize(
    scene: Model,
    target: str | None = None,
    *,
    cost: float = 1e-4,
    lengths: Iterable[float] | None = None,
    steps: Iterable[float] | None = None,
    objects: Names | None = None,
    samples: int = 300,
    seed: int = 0,
    workers: int | None = None,
) -> Economy:
    """The way of simulating that is worth most, over the yes-or-no questions that a scene's priors give.

    Args:
        scene, target, seed, workers: as for `predict`.
        cost: of taking one body through one step, where a right answer is worth 1.
        lengths: the seconds that a rollout may last. By default, each quarter of the duration.
        steps: the time steps that it may take. By default, the scene's own, and 4 and 16 times that.
        objects: the bodies that it may leave out, the least missed first. By default, the movable ones that the target
            does not name.
        samples: how many questions are drawn.
    """
    model = scene_of(scene, "economize")
    sampling = Sampling.checked(limits.whole_number("samples", samples, 1, MOST_QUESTIONS), seed, workers)
    with located(model.source):
        target, cost = target_of(model, target), amount("cost", cost)
        if not model.priors or model.description.earlier:
            raise SimmelError(
                "priors: must say which questions come up, with no earlier trials; a known one needs none"
            )
        whole = Setting(model.description.duration, min(model.stage.layout.step, model.stage.hidden.step))
        clocks = list(itertools.product(*_clocks(whole, lengths, steps)))
        objects, questions = _objects(model, target, objects), Questions(model, target, cost, sampling)
        tried = _search(questions, whole, clocks, objects)
        again = Questions(model, target, cost, sampling._replace(seed=randomness.stream(sampling.seed, "again")))
        best, full = max(tried, key=_worth), max(questions.ways(whole), key=_worth)
        best, full = (again.ways(way.setting)[way.k // 2] if way.k else again.guess for way in (best, full))
    return Economy(target, best, full, again.guess, sorted(tried, key=_worth, reverse=True), sampling)


def _worth(way: Way) -> tuple[float, float]:
    return round(way.value, 12), -way.cost


def _search(questions: Questions, whole: Setting, clocks: list[tuple[float, ...]], objects: list[str]) -> list[Way]:
    ranked = sorted(objects, key=lambda name: -questions.ways(whole._replace(without=(name,)))[0].accuracy)
    settings = [Setting(length, step, tuple(ranked[:n])) for length, step in clocks for n in range(len(ranked) + 1)]
    tried = [questions.guess]
    with progress("Trying", len(settings)) as advance:
        for setting in settings:
            with located(f"at a length of {setting.length:g} s and a step of {setting.step:g} s"):
                tried += questions.ways(setting)
            advance(1)
    return tried


def _clocks(whole: Setting, lengths: Iterable[float] | None, steps: Iterable[float] | None) -> list[list[float]]:
    lengths = [share * whole.length for share in _LENGTHS] if lengths is None else lengths
    steps = [min(factor * whole.step, whole.length) for factor in _COARSENINGS] if steps is None else steps
    found = []
    for name, given in (("lengths", lengths), ("steps", steps)):
        listed = list(given) if isinstance(given, Iterable) else [given]
        if not 1 <= len(listed) <= MOST_SETTINGS:
            raise SimmelError(f"{name}: must be from 1 to {MOST_SETTINGS} numbers, not {brief(listed)}")
        found.append(sorted({amount(name, own, 0, whole.length, above=True) for own in listed}))
    return found


def _objects(scene: Scene, target: str, given: Names | None) -> list[str]:
    with located("target"):
        named = scene.stage.outcomes.things_in(scene.stage.outcomes.read(target))
    found = (
        [name for name in scene.description.movers if name not in named] if given is None else names("objects", given)
    )
    with located("objects"):
        check_removable(scene.description, found)
        if len(found) > MOST_OBJECTS:
            raise SimmelError(f"at most {MOST_OBJECTS} can be weighed, not {len(found):,}; name some")
    return list(found)

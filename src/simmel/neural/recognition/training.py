"""Training a recognition network on runs from the prior, and the report on it."""

import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from simmel.core import limits, randomness
from simmel.core.errors import SimmelError
from simmel.core.interventions import NOTHING
from simmel.core.model import Evidence
from simmel.core.reports import Sheet
from simmel.core.running import progress
from simmel.inference.noise import Fresh
from simmel.inference.routes import AFFORDABLE
from simmel.neural.perceptrons import fitted
from simmel.neural.recognition.cues import Cue, cues_in, evidence_of, example_of, perceived
from simmel.neural.recognition.model import MOST_HIDDEN, Range, RecognitionCard, RecognitionModel, priors_of
from simmel.neural.recognition.network import loss
from simmel.neural.recognition.proposals import METHOD
from simmel.neural.recognition.savings import WORTH, Cost, compared
from simmel.neural.reports import Effort, Training
from simmel.physics.engine.machine import Array
from simmel.physics.evidence.trials import Trial
from simmel.physics.interventions.changes import Changes
from simmel.physics.outcomes.readings import Reading
from simmel.physics.scene import Scene
from simmel.physics.uncertainty.chance import prior_stream

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL = Effort(steps=8000, simulations=50_000, tests=12)
MOST = Effort(steps=10_000_000, simulations=1_000_000, tests=1000)
_BATCH, _RATE, _GAPPY = 256, 0.005, 0.2
"""The last is the share of examples from which some cues are left out."""
_RAREST = 0.002


def train_recognition(
    scene: Scene, see: Evidence | Sequence[str] | None, effort: Effort, seed: int
) -> "RecognitionTraining":
    changes, example = Changes(scene.stage, NOTHING), example_of(see)
    cues = cues_in(changes, example, Path())
    limits.whole_number("simulations", effort.simulations, 1, limits.TABLE_CELLS // len(cues))
    Trial(changes, example)  # refuses evidence that `infer` would
    trial = Trial(changes, {}, cast(list[Reading], cues))
    hidden, random = _hidden(trial), np.random.default_rng(randomness.stream(seed, "training"))
    trial.world.warm_up()
    start = time.process_time()
    true, points = _simulated(trial, hidden, Fresh(randomness.stream(seed, "runs"), range(effort.simulations)))
    ranges = {cue.name: _range(cue, own) for cue, own in zip(cues, perceived(cues, true, random).T, strict=True)}
    card = RecognitionCard(**effort.on_card(seed), cues=ranges, hidden=hidden, priors=priors_of(scene))

    def batches(count: int) -> tuple[Array, Array]:
        rows = random.integers(len(points), size=(count, _BATCH))
        values, gappy = perceived(cues, true[rows], random), random.random(rows.shape) < _GAPPY
        values[gappy] = np.where(
            random.random(values[gappy].shape) < random.random((gappy.sum(), 1)), np.nan, values[gappy]
        )
        return card.inputs(values), points[rows]

    model = RecognitionModel(
        scene.stage.content, None, card, fitted(card.new_weights(random), loss, batches, effort.steps, _RATE)
    )
    seconds = time.process_time() - start
    unseen = _simulated(trial, hidden, Fresh(randomness.stream(seed, "testing"), range(effort.tests)))[0]
    queries = [evidence_of(scene.stage, cues, row) for row in perceived(cues, unseen, random)]
    return RecognitionTraining(model, seconds, _costs(scene, model, queries, seed))


def _hidden(trial: Trial) -> list[str]:
    """The streams to guess: every prior, and the noise in how bodies start if there is room for it."""
    demands = trial.world.demands
    if not 1 <= len(demands.priors) <= MOST_HIDDEN:
        raise SimmelError(
            f"priors: a recognition network guesses from 1 to {MOST_HIDDEN}, and the scene has {len(demands.priors)}"
        )
    if demands.is_countable and math.prod(len(prior.values) for prior in demands.priors.values()) <= AFFORDABLE[0]:
        raise SimmelError("priors: they are all listed and there is no noise, so infer is exact and needs no guess")
    for name in (name for name, prior in demands.priors.items() if any(0 < own < _RAREST for own in prior.weights)):
        raise SimmelError(
            f"priors: {name} has a value rarer than {_RAREST:g}, which a network would not learn to guess"
        )
    names = list(map(prior_stream, demands.priors))
    return [*names, *demands.normals] if len(names) + len(demands.normals) <= MOST_HIDDEN else names


def _simulated(trial: Trial, hidden: Sequence[str], noise: Fresh) -> tuple[Array, Array]:
    """By run: the cues as they truly were, and the normal scores of what was hidden."""
    parts = []
    with progress("Simulating", noise.count) as advance:
        for lanes in np.array_split(np.arange(noise.count), -(-noise.count // trial.chunk)):
            parts.append(np.column_stack(trial.run(trial.choose(noise, lanes, "")[1]).readings).astype(np.float32))
            advance(len(lanes))
    points = np.column_stack([noise.normal(name, np.arange(noise.count)) for name in hidden])
    return np.concatenate(parts), points.astype(np.float32)


def _range(cue: Cue, values: Array) -> Range:
    if not len(values := values[np.isfinite(values)].astype(np.float64)):
        raise SimmelError(f"see: {cue.name} has no value in any run")
    return Range(low=values.min(), high=values.max(), centre=values.mean(), spread=values.std() or 1.0)


def _costs(scene: Scene, model: Scene, queries: Sequence[Evidence], seed: int) -> list[tuple[Cost | None, Cost | None]]:
    costs = []
    with progress("Testing", len(queries)) as advance:
        for see in queries:
            costs.append(compared(scene, model, see, seed))
            advance(1)
    return costs


@dataclass(frozen=True, repr=False)
class RecognitionTraining(Training):
    """For each held-out query, the cost without the network and with it. One that failed is None."""

    model: RecognitionModel
    costs: Sequence[tuple[Cost | None, Cost | None]]

    @property
    def title(self) -> str:
        return f"A recognition network: the cost of an answer worth {WORTH:,} exact draws"

    @property
    def answered(self) -> list[tuple[Cost, Cost]]:
        return [(plain, guided) for plain, guided in self.costs if plain and guided]

    def _savings(self) -> dict[str, Any]:
        """Means and medians are over the queries that both sides answered."""
        facts: dict[str, Any] = {"median_ratio": None, "simulations_saved": None, "seconds_saved": None}
        if pairs := self.answered:
            facts["median_ratio"] = statistics.median(plain.simulations / own.simulations for plain, own in pairs)
            facts["simulations_saved"] = statistics.fmean(plain.simulations - own.simulations for plain, own in pairs)
            facts["seconds_saved"] = statistics.fmean(plain.seconds - own.seconds for plain, own in pairs)
        spent = {"simulations": self.model.card.simulations, "seconds": self.seconds}
        saved = {unit: facts[f"{unit}_saved"] or 0 for unit in spent}
        return facts | {
            "pays_after": {unit: math.ceil(spent[unit] / own) if own > 0 else None for unit, own in saved.items()}
        }

    def to_dict(self) -> dict[str, Any]:
        queries = [
            {side: own and own._asdict() for side, own in zip(("plain", "guided"), pair, strict=True)}
            for pair in self.costs
        ]
        return super().to_dict() | {"worth": WORTH, **self._savings(), "queries": queries}

    def sheet(self) -> Sheet:
        rows = [
            [side, *self._cells(own), str(sum(pair[place] is None for pair in self.costs))]
            for place, side in enumerate(("best plain sampler", "with the network"))
            for own in [[pair[place] for pair in self.answered]]
        ]
        used = sum(own is not None and own.method == METHOD for _, own in self.costs)
        notes = [
            f"{len(self.costs)} held-out queries, in {used} of which the guess was used. {self._verdict()}",
            self.footer,
        ]
        return Sheet(self.title, ["", "median simulations", "mean simulations", "mean seconds", "failed"], rows, notes)

    def _cells(self, costs: Sequence[Cost]) -> list[str]:
        if not costs:
            return ["-"] * 3
        runs, seconds = [own.simulations for own in costs], statistics.fmean(own.seconds for own in costs)
        return [f"{statistics.median(runs):,.0f}", f"{statistics.fmean(runs):,.0f}", f"{seconds:.3g}"]

    def _verdict(self) -> str:
        facts = self._savings()
        if not self.answered:
            return "None was answered both ways, so nothing can be compared."
        pays = [
            f"in {unit} " + (f"by query {count:,}" if count else "never") for unit, count in facts["pays_after"].items()
        ]
        ratio = f"The median ratio of simulations is {facts['median_ratio']:.3g}."
        return f"{ratio} Training pays for itself {', and '.join(pays)}."

    def figure(self) -> "Figure":
        from simmel.views.objects.networks import savings_figure

        return savings_figure(self.title, [(plain.simulations, own.simulations) for plain, own in self.answered])

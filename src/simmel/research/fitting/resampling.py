"""Refits: to resampled people or items, with items held out, and to responses simulated from known values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from simmel.core.randomness import stream
from simmel.research import statistics
from simmel.research.fitting.fitter import Fitter, Solution
from simmel.research.fitting.tallies import Codes, Tally
from simmel.research.spaces import Reals, scattered

_SCOUTS = 20
"""Resamples whose extremes are simulated first, so that the rest interpolate well."""

Resampler = Callable[[np.random.Generator], Tally]


def _generator(fitter: Fitter, name: str) -> np.random.Generator:
    return np.random.default_rng(stream(fitter.simulator.sampling.seed, f"fit/{name}"))


def _repeats(generator: np.random.Generator, count: int) -> Reals:
    return generator.multinomial(count, np.full(count, 1 / count)).astype(float)


def of_people(tally: Tally) -> tuple[Resampler, int]:
    """A way to resample, and how many units it draws."""
    return lambda generator: tally.of_people(_repeats(generator, len(tally.array))), len(tally.array)


def of_items(tally: Tally, stimuli: Codes) -> tuple[Resampler, int]:
    answered = np.unique(stimuli[tally.count > 0])

    def resampled(generator: np.random.Generator) -> Tally:
        return tally.of_cells(np.bincount(answered, _repeats(generator, len(answered)), stimuli.max() + 1)[stimuli])

    return resampled, len(answered)


def bootstrap(
    fitter: Fitter, solution: Solution, resample: Resampler, errors: Reals, count: int, *, scout: bool
) -> dict[str, list[Any]]:
    """Each parameter's estimates. Every resample also draws the simulation's own error anew."""
    generator, search = _generator(fitter, "bootstrap"), fitter.search
    starts = [own for own in fitter.contenders(solution.tally) if own[-2:] != solution.point[-2:]] + [solution.point]

    def refit() -> Solution:
        return fitter.near(resample(generator), starts, np.tensordot(generator.standard_normal(len(errors)), errors, 1))

    scouts = [refit().point for _ in range(_SCOUTS * bool(scout and search.size))]
    for axis in range(search.size if scouts else 0):
        ordered = sorted(scouts, key=lambda point: point.place[axis])
        for point in (ordered[0], ordered[-1]):
            search.pools[point.combination].add(point.place[: search.size])
    found = [refit().values for _ in range(count)]
    return {name: [own[name] for own in found] for name in fitter.names}


def predictions(fitter: Fitter, solution: Solution, tally: Tally) -> Reals:
    """By cell: the log likelihood of the tally, the share of each choice, and the mean rating or time."""
    numbers, values = solution.point.numbers, solution.values
    expected = fitter.link.expected(numbers, values).values()
    return np.column_stack([fitter.link.log_likelihoods(numbers, values, tally), *expected])


def dealt(fitter: Fitter, tally: Tally, stimuli: Codes, folds: int) -> Codes:
    """A fold for each cell. Stimuli are dealt at random, with those that were answered first, so that all get some."""
    order = _generator(fitter, "folds").permutation(stimuli.max() + 1)
    answered = np.bincount(stimuli, tally.count) > 0
    turns = np.argsort(order[np.argsort(~answered[order], kind="stable")])
    return np.asarray(turns[stimuli] % min(folds, answered.sum()))


def cross_validated(fitter: Fitter, tally: Tally, folds: Codes, *, simulate: bool) -> Reals:
    """`predictions`, each from a fit of every parameter that did not see its stimulus."""

    def predict(seen: Any) -> Reals:
        training = tally.of_cells(seen)
        solution = fitter.best(training) if simulate else fitter.near(training, fitter.contenders(training)[:1])
        return predictions(fitter, solution, tally)

    columns = statistics.held_out(predict, folds)[:, 1:]
    return np.column_stack([fitter.link.rescored(columns, tally), columns])


def recovered(fitter: Fitter, solution: Solution, count: int, scale: tuple[float, float]) -> list[dict[str, Any]]:
    """Fit responses like the real ones, made from values all over the ranges with other random numbers."""
    generator, space, link, rows = _generator(fitter, "recovery"), fitter.space, fitter.link, []
    cells = np.repeat(np.arange(len(fitter.design.cells)), solution.tally.count.astype(int))
    combinations = generator.permutation(max(count, len(space.combinations))) % len(space.combinations)
    for run, place in enumerate(0.05 + 0.9 * scattered(count, len(space.ranges))):
        truth = solution.values | space.values(place, combinations[run])
        choices, amounts = link.draw(fitter.numbers(truth, f"fit/recovery {run}"), truth, cells, generator)
        amounts = amounts.clip(*scale) if amounts is not None and choices is None else amounts
        found = fitter.best(Tally.of(link.offered.shape, (cells,), choices, amounts)).values
        rows += [
            {"run": run + 1, "parameter": name, "true": truth[name], "estimate": found[name]} for name in space.names
        ]
    return rows

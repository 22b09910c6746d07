"""From quantities to estimates: solve what can be solved, and sample the rest together on all cores."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import cast

from simmel.core.errors import ImpossibleError
from simmel.core.estimates import Draws, Estimate, Tally
from simmel.core.model import Quantity, Sampling
from simmel.core.running import in_order, progress

_SMALLEST_SHARE = 256
"""Fewer samples than this are not worth handing to another thread, unless the quantity asks for small chunks."""


def estimate(quantities: Sequence[Quantity], sampling: Sampling) -> list[Estimate]:
    """The distribution of each quantity."""
    return [
        _in_full(_usable(found), quantity)
        for found, quantity in zip(_estimate(quantities, sampling), quantities, strict=True)
    ]


def _usable(found: Estimate) -> Estimate:
    """One number that the evidence let through says nothing about its own error."""
    if not found.distribution and found.samples > 2 and found.effective_samples == 1 and not (found.sd or found.reach):
        raise ImpossibleError(f"is too rare to sample: only one of {found.samples:,} samples agrees with it")
    return found


def _in_full(found: Estimate, quantity: Quantity) -> Estimate:
    """List every possible value, in order, if the quantity says which they are."""
    labels = getattr(quantity, "labels", None)
    if not labels or tuple(found.distribution) == labels or not set(labels) >= set(found.distribution) > set():
        return found
    return dataclasses.replace(found, distribution={value: found.distribution.get(value, 0.0) for value in labels})


def _estimate(quantities: Sequence[Quantity], sampling: Sampling) -> list[Estimate]:
    solved = [quantities[0].solve(sampling)] if len(quantities) == 1 else _solve_all(quantities, sampling)
    if all(solved):
        return cast(list[Estimate], solved)
    tallies = {
        index: Tally(listed=bool(getattr(quantities[index], "labels", None)))
        for index, found in enumerate(solved)
        if found is None
    }

    def jobs() -> Iterator[tuple[int, range]]:
        share = max(_SMALLEST_SHARE, -(-sampling.samples * len(tallies) // sampling.workers))
        for index in tallies:
            size = min(quantities[index].chunk, share)
            for start in range(0, sampling.samples, size):
                yield index, range(start, min(start + size, sampling.samples))

    def draw(job: tuple[int, range]) -> Draws:
        return quantities[job[0]].sample(sampling.seed, job[1])

    with (
        progress("Sampling", sampling.samples * len(tallies)) as advance,
        closing(in_order(draw, jobs(), sampling.workers)) as results,
    ):
        for (index, samples), draws in results:
            tallies[index].add(draws)
            advance(len(samples))
    return [found or tallies[index].estimate() for index, found in enumerate(solved)]


def _solve_all(quantities: Sequence[Quantity], sampling: Sampling) -> list[Estimate | None]:
    solved = []
    with progress("Solving", len(quantities)) as advance:
        for quantity in quantities:
            solved.append(quantity.solve(sampling))
            advance(1)
    return solved

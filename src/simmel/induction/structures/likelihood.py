"""The log likelihood of one family. This is plain Python, which small problems run as it is and `compiled` compiles.

Cases are sorted into cells that the mechanism cannot tell apart, so that each cell costs one logarithm.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.induction.structures.families import Floats, Masks

DIRICHLET, NOISY_OR, NOISY_AND = range(3)
Cells = NDArray[np.uint32]


class Scorer(NamedTuple):
    """Cases and mechanisms, packed by `scores`."""

    columns: Cells
    """[variable, case]"""
    counts: Masks
    """[variable, case], and zero where the variable was set."""
    mechanisms: Masks
    strengths: Floats
    """[parent, child], and negative for preventers."""
    leaks: Floats
    pseudocounts: Floats
    """For each value of the child, by the number of parents."""
    risings: Floats
    """Log rising factorials of one pseudocount and of two, [1 or 2, number of parents, count]."""
    impossible: float = -math.inf
    """The log likelihood of a case that cannot happen. A finite one leads a search towards graphs that have none."""


def new_scratch(scorer: Scorer) -> tuple[Cells, Cells, Masks]:
    """Each case's cell, a case in each cell, and each cell's counts of absence and presence."""
    size, cases = scorer.columns.shape
    room = max(cases * (size + 1), 1 << min(size, 15))
    return np.zeros(cases, np.uint32), np.zeros(room, np.uint32), np.zeros(2 * room, np.int64)


def score_all(scorer: Scorer, child: int, sets: Masks) -> Floats:
    scores, scratch = np.empty(len(sets)), new_scratch(scorer)
    for index in range(len(sets)):
        scores[index] = score_family(scorer, child, sets[index], scratch)
    return scores


def score_family(scorer: Scorer, child: int, parents: int, scratch: tuple[Cells, Cells, Masks]) -> float:
    cells, examples, tally = scratch
    width = sort_cases(scorer, child, parents, cells, examples)
    values, counts = scorer.columns[child], scorer.counts[child]
    for case in range(len(cells)):
        tally[np.uint32(2 * cells[case] + values[case])] += counts[case]
        examples[cells[case]] = case
    total, degree, gated = 0.0, count_bits(parents), scorer.mechanisms[child] != DIRICHLET
    single, double, pseudocount = scorer.risings[0, degree], scorer.risings[1, degree], scorer.pseudocounts[degree]
    for index in range(min(width, len(cells))):
        cell = index if width <= len(cells) else int(cells[index])
        absent, present = tally[2 * cell], tally[2 * cell + 1]
        tally[2 * cell] = tally[2 * cell + 1] = 0
        if gated:
            if absent + present:
                off, on = gate(scorer, child, parents, examples[cell])
                total += log_power(off, absent, scorer.impossible) + log_power(on, present, scorer.impossible)
        elif absent + present < len(single):
            total += single[absent] + single[present] - double[absent + present]
        else:
            total += rising(pseudocount, absent) + rising(pseudocount, present)
            total -= rising(2 * pseudocount, absent + present)
    return total


def sort_cases(scorer: Scorer, child: int, parents: int, cells: Cells, examples: Cells) -> int:
    """Number each case's cell, and give a bound on the numbers. Of a gate's equal causes only the count matters."""
    for case in range(len(cells)):
        cells[case] = 0
    width, gated = 1, scorer.mechanisms[child] != DIRICHLET
    while parents:
        first = lowest(parents)
        alike = 1 << first
        for other in range(first + 1, len(scorer.leaks) if gated else 0):
            if parents >> other & 1 and scorer.strengths[other, child] == scorer.strengths[first, child]:
                alike |= 1 << other
        parents ^= alike
        radix = count_bits(alike) + 1
        if width * radix > len(examples):
            width = renumber(cells, examples)
        while alike:
            column = scorer.columns[lowest(alike)]
            for case in range(len(cells)):
                cells[case] += width * column[case]
            alike &= alike - 1
        width *= radix
    return width


def renumber(cells: Cells, examples: Cells) -> int:
    """Name each cell after one of its cases."""
    for case in range(len(cells)):
        examples[cells[case]] = case
    for case in range(len(cells)):
        cells[case] = examples[cells[case]]
    return len(cells)


def gate(scorer: Scorer, child: int, parents: int, case: int) -> tuple[float, float]:
    """The probabilities that the child is absent and present. With no generative parent, only the leak produces it."""
    all_fail, all_work, spared, causes = 1.0, 1.0, 1.0, 0
    while parents:
        parent = lowest(parents)
        parents &= parents - 1
        strength, active = scorer.strengths[parent, child], scorer.columns[parent, case]
        if strength < 0:
            spared *= 1 + strength * active
        else:
            all_fail, all_work, causes = all_fail * (1 - strength * active), all_work * strength * active, causes + 1
    unproduced = 1 - all_work if scorer.mechanisms[child] == NOISY_AND and causes else all_fail
    unproduced *= 1 - scorer.leaks[child]
    return 1 - spared + spared * unproduced, spared * (1 - unproduced)


def log_power(probability: float, count: int, impossible: float) -> float:
    return 0.0 if count == 0 else count * (math.log(probability) if probability > 0 else impossible)


def rising(start: float, count: int) -> float:
    return math.lgamma(start + count) - math.lgamma(start)


def count_bits(mask: int) -> int:
    return int(mask).bit_count()


def lowest(mask: int) -> int:
    """The position of the lowest set bit."""
    return count_bits(~mask & mask - 1)

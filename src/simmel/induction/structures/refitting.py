"""Moves of the graph that bring new strengths and leaks with them.

An edge that is turned round or added fits badly with the numbers that suited the old graph. So each changed family's
are drawn from a normal approximation to their posterior, and the move is weighed by how well that approximation did.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simmel.core.compiling import entry_point, helper
from simmel.induction.structures import moves
from simmel.induction.structures.blocks import Rng
from simmel.induction.structures.families import Floats, Masks
from simmel.induction.structures.likelihood import Cells, Scorer, gate, lowest, new_scratch, score_family

_STEPS, _NUDGE, _WIDER = 7, 0.25, 1.15
"""Of Fisher scoring; for slopes; and how much wider the proposal is than the approximation."""


class Numbers(NamedTuple):
    """Matrices are [parent, child], with the leak on the diagonal."""

    logits: Floats
    """Of where each number lies among the `quantiles` of its prior."""
    is_open: NDArray[np.bool_]
    signs: Floats
    priors: Masks
    quantiles: Floats


class _Room(NamedTuple):
    scratch: tuple[Cells, Cells, Masks]
    proposed: Floats
    weights: Floats
    """Of each variable's family as it stands, and as proposed."""
    places: Masks
    vectors: Floats
    root: Floats
    cells: Masks
    """A case in each cell of a family's table, and the counts of absence and presence there."""
    slopes: Floats


def move_with_numbers(graph: Masks, numbers: Numbers, target: moves.Target, count: int, rng: Rng) -> None:
    """So many moves, which change the graph and the logits of its edges in place. They spoil the target's scorer."""
    size, cases = target.scorer.columns.shape
    room = _Room(
        scratch=new_scratch(target.scorer),
        proposed=np.zeros((size, size)),
        weights=np.zeros((2, size)),
        places=np.zeros(size, np.int64),
        vectors=np.zeros((2, size)),
        root=np.zeros((size, size)),
        cells=np.zeros((3, cases), np.int64),
        slopes=np.zeros((size + 1, cases)),
    )
    _move(graph, graph.copy(), numbers, target, count, room, rng)


@entry_point("the sampler of strengths", _nrt=False)
def _move(
    graph: Masks, proposal: Masks, numbers: Numbers, target: moves.Target, count: int, room: _Room, rng: Rng
) -> None:
    size, weights = len(graph), room.weights
    for move in range(-size, count):  # the first only weigh the families as they stand
        changed, gain, kind = 1 << move % size, 0.0, rng.random()
        if move >= 0 and kind < 0.9:
            changed, gain = moves.propose_any(graph, proposal, kind < 0.4, rng)
        gain += moves.prior_gain(target, graph, proposal, changed)
        for child in range(size):
            if changed >> child & 1 and gain > -math.inf:
                weights[1, child] = _weigh(numbers, target.scorer, child, proposal[child], move >= 0, room, rng)
                gain += weights[1, child] - weights[0, child]
        accepted = move < 0 or gain > math.log(rng.random())
        for child in range(size):
            if changed >> child & 1 and accepted:
                weights[0, child], graph[child] = weights[1, child], proposal[child]
                for parent in range(size):
                    numbers.logits[parent, child] = room.proposed[parent, child]
            proposal[child] = graph[child]


@helper
def _weigh(numbers: Numbers, scorer: Scorer, child: int, parents: int, draws: bool, room: _Room, rng: Rng) -> float:
    """Log prior times likelihood over the proposal's density: at the family's own numbers, or at some that it draws."""
    count, logits, centre, root, total = 0, room.proposed[:, child], room.vectors[0], room.root, 0.0
    for parent in range(len(logits)):
        logits[parent] = numbers.logits[parent, child]
        if numbers.is_open[parent, child] and (parents | 1 << child) >> parent & 1:
            room.places[count], count = parent, count + 1
    _fit(numbers, scorer, child, parents, count, room)
    for i in range(count - 1, -1, -1):
        place, rest = room.places[i], 0.0
        for j in range(i + 1, count):
            rest += root[j, i] * (logits[room.places[j]] - centre[j])
        if draws:
            logits[place] = centre[i] + (_WIDER * rng.standard_normal() - rest) / root[i, i]
        normal = (root[i, i] * (logits[place] - centre[i]) + rest) / _WIDER
        share = _set(numbers, scorer, place, child, logits[place])
        total += normal**2 / 2 + math.log(share * (1 - share) * _WIDER * math.sqrt(2 * math.pi) / root[i, i])
    return total + score_family(scorer, child, parents, room.scratch)


@helper
def _set(numbers: Numbers, scorer: Scorer, parent: int, child: int, logit: float) -> float:
    """Put a number into the scorer. Gives the share of its prior that is below it."""
    share, last = 1 / (1 + math.exp(-logit)), numbers.quantiles.shape[1] - 1
    value = numbers.quantiles[numbers.priors[parent, child], min(int(share * (last + 1)), last)]
    if parent == child:
        scorer.leaks[child] = value
    else:
        scorer.strengths[parent, child] = value * numbers.signs[parent, child]
    return share


@helper
def _fit(numbers: Numbers, scorer: Scorer, child: int, parents: int, count: int, room: _Room) -> None:
    """Leaves the mode in the first of `vectors`, and Cholesky's factor of the precision there in `root`."""
    centre, step, root, slopes = room.vectors[0], room.vectors[1], room.root, room.slopes
    cases, absent, present = room.cells[0], room.cells[1], room.cells[2]
    cells, chances = _tally(scorer, child, parents, room) if count else 0, room.slopes[-1]
    for i in range(count):
        centre[i] = 0
    for _ in range(_STEPS):
        for i in range(count):
            step[i] = 1 - 2 * _set(numbers, scorer, room.places[i], child, centre[i])
        for cell in range(cells):
            chances[cell] = gate(scorer, child, parents, cases[cell])[1]
        for i in range(count):
            _set(numbers, scorer, room.places[i], child, centre[i] + _NUDGE)
            prior = (1 - step[i] ** 2) / 2
            for cell in range(cells):
                on, trials = chances[cell], absent[cell] + present[cell]
                slope = (gate(scorer, child, parents, cases[cell])[1] - on) / _NUDGE
                variance = on * (1 - on) + 1e-6
                step[i] += slope * (present[cell] - trials * on) / variance
                slopes[i, cell] = slope * math.sqrt(trials / variance)
            _set(numbers, scorer, room.places[i], child, centre[i])
            for j in range(i + 1):  # Cholesky's factor, with forward substitution
                entry = (prior + 0.02) * (i == j)
                for cell in range(cells):
                    entry += slopes[i, cell] * slopes[j, cell]
                for k in range(j):
                    entry -= root[i, k] * root[j, k]
                root[i, j] = math.sqrt(max(entry, 0.01)) if i == j else entry / root[j, j]
                step[i] = step[i] / root[i, i] if i == j else step[i] - root[i, j] * step[j]
        promise = 0.0
        for i in range(count - 1, -1, -1):
            promise += step[i] ** 2
            for j in range(i + 1, count):
                step[i] -= root[j, i] * step[j]
            step[i] /= root[i, i]
            centre[i] += min(max(step[i], -1.5), 1.5)
        if promise < 0.3:
            break


@helper
def _tally(scorer: Scorer, child: int, parents: int, room: _Room) -> int:
    """Fill `cells`, and give their number. Past ten parents some are lumped, which only makes a poorer proposal."""
    keys, _, slots = room.scratch
    for case in range(len(keys)):
        keys[case] = 0
    rest, count = parents, 0
    while rest:
        column, rest = scorer.columns[lowest(rest)], rest & rest - 1
        for case in range(len(keys)):
            keys[case] = (2 * keys[case] + column[case]) % 1031
    for case in range(len(keys)):
        if not slots[keys[case]]:
            room.cells[0, count], room.cells[1, count], room.cells[2, count] = case, 0, 0
            slots[keys[case]] = count = count + 1
        room.cells[1 + scorer.columns[child, case], slots[keys[case]] - 1] += scorer.counts[child, case]
    for cell in range(count):
        slots[keys[room.cells[0, cell]]] = 0
    return count

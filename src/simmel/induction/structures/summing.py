"""Judging a move of the graph with the missing values that it touches summed out.

Values that were drawn under one graph favour it, by more the more rows there are. Summed out, they do not.
"""

import math

from simmel.core.compiling import entry_point
from simmel.induction.structures.blocks import Rng
from simmel.induction.structures.compiled import inlined
from simmel.induction.structures.families import Masks
from simmel.induction.structures.likelihood import Scorer, count_bits, gate, lowest

_MOST_SUMMED = 6
"""A case with more gaps among the variables touched keeps its values."""


@entry_point("the sampler of graphs", _nrt=False)
def summed_move(
    scorer: Scorer, gaps: Masks, graph: Masks, proposal: Masks, changed: int, gain: float, rng: Rng
) -> bool:
    """Accept or reject, given the rest of the log ratio. If the move is accepted, what was summed out is redrawn.

    `gaps` has three rows: each case's unknown variables, and room for its values before and after.
    """
    touched, affected = changed, 0
    for child in range(len(graph)):
        touched |= graph[child] ^ proposal[child]
    for child in range(len(graph)):
        affected |= int((graph[child] | 1 << child) & touched != 0) << child
    for case in range(gaps.shape[1]):
        open_ = _open(gaps[0, case], touched)
        gaps[1, case], values, old, new = _values(scorer, case, open_), 0, 0.0, 0.0
        for _ in range(1 << count_bits(open_)):
            _fill(scorer, case, open_, values)
            same = _chance(scorer, graph, affected & ~changed, case) if open_ else 1.0
            weight = same * _chance(scorer, proposal, changed, case)
            old, new = old + same * _chance(scorer, graph, changed, case), new + weight
            if open_ and rng.random() * new <= weight:
                gaps[2, case] = values
            values = values - 1 & open_
        gain += _count(scorer, case) * math.log(new / old)
    accepted = gain >= 0 or rng.random() < math.exp(gain)
    for case in range(gaps.shape[1]):
        _fill(scorer, case, _open(gaps[0, case], touched), gaps[2 if accepted else 1, case])
    return accepted


@entry_point("the sampler of graphs", _nrt=False)
def refill(scorer: Scorer, gaps: Masks, graph: Masks, rng: Rng) -> None:
    """Redraw each unknown value, given all the others."""
    for variable in range(len(graph)):
        affected = 1 << variable
        for child in range(len(graph)):
            affected |= (graph[child] >> variable & 1) << child
        for case in range(gaps.shape[1]):
            if gaps[0, case] >> variable & 1:
                scorer.columns[variable, case] = 0
                off = _chance(scorer, graph, affected, case)
                scorer.columns[variable, case] = 1
                on = _chance(scorer, graph, affected, case)
                scorer.columns[variable, case] = rng.random() * (off + on) < on


@inlined
def _chance(scorer: Scorer, graph: Masks, children: int, case: int) -> float:
    """Of the values that these variables have in a case, apart from any that were set."""
    total = 1.0
    while children:
        child, children = lowest(children), children & children - 1
        if scorer.counts[child, case]:
            off, on = gate(scorer, child, graph[child], case)
            total *= on if scorer.columns[child, case] else off
    return total


@inlined
def _open(unknown: int, touched: int) -> int:
    return unknown & touched if count_bits(unknown & touched) <= _MOST_SUMMED else 0


@inlined
def _count(scorer: Scorer, case: int) -> int:
    for variable in range(len(scorer.counts)):
        if scorer.counts[variable, case]:
            return int(scorer.counts[variable, case])
    return 0


@inlined
def _values(scorer: Scorer, case: int, variables: int) -> int:
    values = 0
    while variables:
        variable, variables = lowest(variables), variables & variables - 1
        values |= 1 << variable if scorer.columns[variable, case] else 0
    return values


@inlined
def _fill(scorer: Scorer, case: int, variables: int, values: int) -> None:
    while variables:
        variable, variables = lowest(variables), variables & variables - 1
        scorer.columns[variable, case] = values >> variable & 1

"""The block move, which proposes new parents for up to 13 variables at once.

Moves of single edges reach every graph, but with much data they cannot cross from one good graph to another. This one
can. It draws from a pool of parent sets for each variable. Pools shape only the proposal, so they cause no bias.
"""

import math
from typing import NamedTuple

import numpy as np

from simmel.core.compiling import helper
from simmel.induction.structures.families import Floats, Masks
from simmel.induction.structures.likelihood import count_bits, lowest

USUAL_BLOCK, LARGEST_BLOCK = 9, 13
LOST = 30.0
"""Nats below a sum at which a term is not worth an exponential."""
Rng = np.random.Generator


class Pools(NamedTuple):
    likely: Masks
    """Each variable's likely parents. The block move changes only these."""
    starts: Masks
    sets: Masks
    """Subsets of the likely parents: those of variable j are from `starts[j]` up to `starts[j + 1]`."""
    weights: Floats
    affinity: Floats
    """How much each member of a block draws in each variable. The diagonal weighs the choice of the first."""
    largest: int


@helper
def propose_block(pools: Pools, graph: Masks, proposal: Masks, tables: Floats, rng: Rng) -> tuple[int, float]:
    """Draw an order for a block, then parents that keep to it. Gives the families changed and the Hastings term.

    A graph is proposed in proportion to its pooled weight times its number of orders, and both are divided out.
    """
    block, correction = _pooled_members(pools, graph, _choose_block(pools.affinity, pools.largest, rng))
    above = _members_above(pools.likely, graph, block)
    for place, child in enumerate(block):
        _tabulate(pools, child, graph[child], above, tables[place, : 1 << len(block)], place)
    orders, left, changed = tables[-1], (1 << len(block)) - 1, 0
    _sum_orders(tables, len(block), orders)
    while left:
        place = _draw_last(tables, orders, left, rng.random())
        child, left = block[place], left ^ 1 << place
        chosen = _draw_set(pools, child, above, left, tables[place, left], rng.random())
        proposal[child] = graph[child] & ~pools.likely[child] | pools.sets[chosen]
        correction -= pools.weights[chosen]
        changed |= int(proposal[child] != graph[child]) << child
    if changed:
        correction += math.log(
            _count_orders(graph, block, above, orders) / _count_orders(proposal, block, above, orders)
        )
    return changed, correction


@helper
def _choose_block(affinity: Floats, largest: int, rng: Rng) -> Masks:
    """Grow a block by affinity, without looking at the graph. Small blocks are cheaper, and come more often."""
    size = len(affinity)
    block = np.empty(min(size, 2 + int(rng.random() ** 1.5 * (largest - 1))), np.int64)
    pull, taken = np.empty(size), 0
    for variable in range(size):
        pull[variable] = 1e-6 * affinity[variable, variable]
    for place in range(len(block)):
        total = 0.0
        for variable in range(size):
            total += 0 if taken >> variable & 1 else pull[variable]
            if not taken >> variable & 1 and rng.random() * total <= pull[variable]:
                block[place] = variable
        taken |= 1 << block[place]
        for variable in range(size):
            pull[variable] += affinity[block[place], variable]
    return block


@helper
def _pooled_members(pools: Pools, graph: Masks, block: Masks) -> tuple[Masks, float]:
    """The members whose parents are in their pools, and their weight. The move cannot change who these are."""
    count, total = 0, 0.0
    for child in block:
        for index in range(pools.starts[child], pools.starts[child + 1]):
            if pools.sets[index] == graph[child] & pools.likely[child]:
                block[count], count, total = child, count + 1, total + pools.weights[index]
                break
    return block[:count], total


@helper
def _members_above(likely: Masks, graph: Masks, block: Masks) -> Masks:
    """For each variable, the places in the block of itself and its ancestors, once the block's likely edges are cut."""
    above, cut, growing = np.zeros(len(graph), np.int64), graph.copy(), True
    for place, child in enumerate(block):
        above[child], cut[child] = 1 << place, graph[child] & ~likely[child]
    while growing:
        growing = False
        for child in range(len(graph)):
            gained = _needs(cut[child], above) & ~above[child]
            above[child] |= gained
            growing |= gained != 0
    return above


@helper
def _needs(parents: int, above: Masks) -> int:
    """The members of the block that must come before a variable with these parents."""
    needed = 0
    while parents:
        needed, parents = needed | above[lowest(parents)], parents & parents - 1
    return needed


@helper
def _tabulate(pools: Pools, child: int, parents: int, above: Masks, table: Floats, place: int) -> None:
    """Total the pooled weights that each set of earlier members permits."""
    table[:] = -math.inf
    always, used = _needs(parents & ~pools.likely[child], above), 0
    for index in range(pools.starts[child], pools.starts[child + 1]):
        needed = always | _needs(pools.sets[index], above)
        if not needed >> place & 1:
            table[needed], used = _add_logs(table[needed], pools.weights[index]), used | needed
    rest = used
    while rest:
        bit, rest = rest & -rest, rest & rest - 1
        without = used ^ bit
        for _ in range(1 << count_bits(without)):
            table[without | bit] = _add_logs(table[without | bit], table[without])
            without = without - 1 & (used ^ bit)
    for earlier in range(len(table)):
        table[earlier] = table[earlier & used]


@helper
def _sum_orders(tables: Floats, size: int, orders: Floats) -> None:
    orders[0] = 0
    for first in range(1, 1 << size):
        peak, total, rest = -math.inf, 0.0, first
        while rest:
            last, rest = lowest(rest), rest & rest - 1
            term = orders[first ^ 1 << last] + tables[last, first ^ 1 << last]
            if term > peak:
                peak, total = term, 1 + total * math.exp(peak - term) if peak > term - LOST else 1.0
            elif term > peak - LOST:
                total += math.exp(term - peak)
        orders[first] = peak + math.log(total) if total > 1 else peak


@helper
def _draw_last(tables: Floats, orders: Floats, first: int, draw: float) -> int:
    chosen, rest = 0, first
    while rest and draw >= 0:
        last, rest = lowest(rest), rest & rest - 1
        share = math.exp(orders[first ^ 1 << last] + tables[last, first ^ 1 << last] - orders[first])
        if share > 0:
            chosen, draw = last, draw - share
    return chosen


@helper
def _draw_set(pools: Pools, child: int, above: Masks, earlier: int, total: float, draw: float) -> int:
    chosen = 0
    for index in range(pools.starts[child], pools.starts[child + 1]):
        if not _needs(pools.sets[index], above) & ~earlier:
            chosen, draw = index, draw - math.exp(pools.weights[index] - total)
            if draw < 0:
                break
    return chosen


@helper
def _count_orders(graph: Masks, block: Masks, above: Masks, counts: Floats) -> float:
    needs = [_needs(graph[child], above) for child in block]
    counts[: 1 << len(block)] = 0
    counts[0] = 1
    for first in range(1 << len(block)):
        for place in range(len(block) if counts[first] else 0):
            if not first >> place & 1 and not needs[place] & ~first:
                counts[first | 1 << place] += counts[first]
    return float(counts[(1 << len(block)) - 1])


@helper
def _add_logs(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high + math.log(1 + math.exp(low - high)) if low > high - LOST else high

"""Compiled Metropolis moves over acyclic graphs. Families are scored when first met, and cached.

Moves of single edges reach every graph, but with much data they cannot cross from one good graph to another. The block
move does that. It proposes new parents for up to ten variables at once, from a pool of parent sets for each. The pools
shape only the proposal, so they cannot bias the answer.
"""

import math
from typing import NamedTuple

import numpy as np

import simmel.induction.structures.compiled  # noqa: F401 (lets compiled code call the likelihood)
from simmel.core.compiling import entry_point, helper
from simmel.induction.structures.families import Floats, Masks
from simmel.induction.structures.likelihood import Cells, Scorer, count_bits, lowest, score_family

LARGEST_BLOCK = 10
Rng = np.random.Generator


class Target(NamedTuple):
    """A family's log weight is the odds of its edges plus its listed weight or, if none are listed, its score."""

    odds: Floats
    required: Masks
    limit: int
    keys: Masks
    """Sorted. A key is the parents shifted up by six bits, plus the child."""
    listed: Floats
    scorer: Scorer


class Pools(NamedTuple):
    likely: Masks
    """Each variable's likely parents. The block move changes only these."""
    starts: Masks
    sets: Masks
    """Subsets of the likely parents: those of variable j are from `starts[j]` up to `starts[j + 1]`."""
    weights: Floats
    affinity: Floats
    """How much each pair of variables belongs in one block."""


class Cache(NamedTuple):
    keys: Masks
    scores: Floats
    scratch: tuple[Cells, Cells, Masks]


@entry_point("the sampler of graphs")
def sweep(target: Target, pools: Pools, cache: Cache, graph: Masks, rng: Rng, visited: Masks) -> None:
    """Fill each row of `visited` with the graph after one more sweep."""
    size, proposal = len(graph), graph.copy()
    tables = np.empty((LARGEST_BLOCK + 1, 1 << LARGEST_BLOCK))
    singles, blocks = size * (size + 8) // 2, size // 8 + 1 if len(pools.sets) else 0
    for row in range(len(visited)):
        for move in range(singles + blocks):
            if move < singles:
                changed, correction = _propose_edges(graph, proposal, rng), 0.0
            else:
                changed, correction = _propose_block(pools, graph, proposal, tables, rng)
            accepted = changed != 0 and _acyclic(graph, proposal, changed)
            rest = changed if accepted else 0
            while rest:
                child, rest = lowest(rest), rest & rest - 1
                correction += _gain(target, cache, child, graph[child], proposal[child])
            accepted = accepted and (correction >= 0 or rng.random() < math.exp(correction))
            while changed:
                child, changed = lowest(changed), changed & changed - 1
                graph[child] = proposal[child] = proposal[child] if accepted else graph[child]
        for child in range(size):
            visited[row, child] = graph[child]


@helper
def _gain(target: Target, cache: Cache, child: int, old: int, new: int) -> float:
    if target.required[child] & ~new or count_bits(new) > target.limit:
        return -math.inf
    gain, flipped = 0.0, old ^ new
    while flipped:
        parent, flipped = lowest(flipped), flipped & flipped - 1
        gain += target.odds[parent, child] if new >> parent & 1 else -target.odds[parent, child]
    for parents, sign in ((new, 1), (old, -1)):
        if gain > -math.inf:
            key = parents << 6 | child
            slot = (key ^ key >> 29) * 0x2545F4914F6CDD1D >> 40 & len(cache.keys) - 1
            if cache.keys[slot] != key:
                cache.keys[slot], cache.scores[slot] = key, _score(target, cache, key)
            gain += sign * cache.scores[slot]
    return gain


@helper
def _score(target: Target, cache: Cache, key: int) -> float:
    if not len(target.keys):
        return score_family(target.scorer, key & 63, key >> 6, cache.scratch)
    low, high = 0, len(target.keys)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if target.keys[middle] <= key else (low, middle)
    return float(target.listed[low]) if target.keys[low] == key else -math.inf


@helper
def _acyclic(graph: Masks, proposal: Masks, changed: int) -> bool:
    """Any new cycle passes through a variable that has gained a parent."""
    while changed:
        child, changed = lowest(changed), changed & changed - 1
        seen = waiting = proposal[child] & ~graph[child]
        while waiting:
            further = proposal[lowest(waiting)] & ~seen
            waiting, seen = waiting & waiting - 1 | further, seen | further
            if seen >> child & 1:
                return False
    return True


@helper
def _propose_edges(graph: Masks, proposal: Masks, rng: Rng) -> int:
    """Flip an edge, reverse one, replace a parent or trade two variables' places. Gives the families changed."""
    size, kind = len(graph), rng.random()
    child, other = divmod(int(rng.random() * size * size), size)
    if child == other:
        return 0
    if kind < 0.6:
        proposal[child] ^= 1 << other
        return 1 << child
    pair = 1 << child | 1 << other
    if kind < 0.85:
        if graph[child] >> other & 1:
            proposal[child] ^= 1 << other
            proposal[other] ^= 1 << child
            return pair
        return 0
    if kind < 1 - 0.4 / (size + 4):
        parents = graph[child]
        if not parents or parents >> other & 1:
            return 0
        for _ in range(int(rng.random() * count_bits(parents))):
            parents &= parents - 1
        proposal[child] ^= parents & -parents | 1 << other
        return 1 << child
    changed = 0
    for variable in range(size):
        parents = graph[variable ^ child ^ other if pair >> variable & 1 else variable]
        proposal[variable] = parents ^ pair if count_bits(parents & pair) == 1 else parents
        changed |= int(proposal[variable] != graph[variable]) << variable
    return changed


@helper
def _propose_block(pools: Pools, graph: Masks, proposal: Masks, tables: Floats, rng: Rng) -> tuple[int, float]:
    """Draw an order for a block, then parents that keep to it. Gives the families changed and the Hastings term.

    A graph is proposed in proportion to its pooled weight times its number of orders, and both are divided out.
    """
    block = _choose_block(pools.affinity, rng)
    above, correction = _members_above(pools.likely, graph, block), 0.0
    for place, child in enumerate(block):
        correction += _tabulate(pools, child, graph[child], above, tables[place, : 1 << len(block)], place)
    if correction == -math.inf:
        return 0, 0.0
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
def _choose_block(affinity: Floats, rng: Rng) -> Masks:
    """Grow a block by affinity, without looking at the graph. Small blocks are cheaper, and come more often."""
    size = len(affinity)
    block = np.empty(min(size, 2 + int(rng.random() ** 1.5 * (LARGEST_BLOCK - 1))), np.int64)
    pull, taken = np.full(size, 1e-6), 0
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
def _tabulate(pools: Pools, child: int, parents: int, above: Masks, table: Floats, place: int) -> float:
    """Total the pooled weights that each set of earlier members permits. Gives the weight of the present parents."""
    table[:] = -math.inf
    present, always = -math.inf, _needs(parents & ~pools.likely[child], above)
    for index in range(pools.starts[child], pools.starts[child + 1]):
        needed = always | _needs(pools.sets[index], above)
        if not needed >> place & 1:
            table[needed] = _add_logs(table[needed], pools.weights[index])
        if pools.sets[index] == parents & pools.likely[child]:
            present = pools.weights[index]
    for bit in range(lowest(len(table))):
        for earlier in range(len(table) if bit != place else 0):
            if earlier & (1 << bit | 1 << place) == 1 << bit:
                table[earlier] = _add_logs(table[earlier], table[earlier ^ 1 << bit])
    return present


@helper
def _sum_orders(tables: Floats, size: int, orders: Floats) -> None:
    orders[0] = 0
    for first in range(1, 1 << size):
        total, rest = -math.inf, first
        while rest:
            last, rest = lowest(rest), rest & rest - 1
            total = _add_logs(total, orders[first ^ 1 << last] + tables[last, first ^ 1 << last])
        orders[first] = total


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
    return high + math.log(1 + math.exp(low - high)) if low > high - 30 else high

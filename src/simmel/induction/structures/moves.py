"""Compiled Metropolis moves over acyclic graphs. Families are scored when first met, and cached."""

import math
from typing import NamedTuple

import numpy as np

from simmel.core.compiling import entry_point, helper
from simmel.induction.structures.blocks import LOST, Pools, Rng, propose_block
from simmel.induction.structures.compiled import inlined
from simmel.induction.structures.families import Floats, Masks
from simmel.induction.structures.likelihood import Cells, Scorer, count_bits, lowest, score_family
from simmel.induction.structures.summing import summed_move

_uncounted = entry_point("the sampler of graphs", _nrt=False)
"""For code that allocates nothing. Counting references to so many arrays would take longer than the moves."""
_SCREENED, _SCREENED_REVERSAL = 4.0, 2.0
"""The most nats that a screen may count for or against a move, so that a poor one cannot hide a graph."""
_SUMMED_SHARE = 0.05


class Target(NamedTuple):
    """A family's log weight is the odds of its edges plus its listed weight or, if none are listed, its score."""

    odds: Floats
    required: Masks
    limit: int
    keys: Masks
    """Sorted. A key is the parents shifted up by six bits, plus the child."""
    listed: Floats
    scorer: Scorer


class Cache(NamedTuple):
    keys: Masks
    scores: Floats
    scratch: tuple[Cells, Cells, Masks]


class Weights(NamedTuple):
    target: Target
    cache: Cache


@entry_point("the sampler of graphs")
def sweep(first: Weights, second: Weights, gaps: Masks, pools: Pools, graph: Masks, rng: Rng, visited: Masks) -> None:
    """Fill each row of `visited` with the graph after one more sweep.

    If there are `gaps`, as `summed_move` takes them, the first weights only screen the moves, and the chain samples
    from the second. That is delayed acceptance.
    """
    size, proposal = len(graph), graph.copy()
    tables = np.empty((pools.largest + 1, 1 << pools.largest))
    for row in range(len(visited)):
        for _ in range(size // 4 + 1 if len(pools.sets) else 0):
            changed, correction = propose_block(pools, graph, proposal, tables, rng)
            gain = _passed(first, gaps.shape[1] > 0, graph, proposal, changed, correction, rng)
            accepted = gain > -math.inf
            if accepted and gaps.shape[1]:
                accepted = _confirmed(second, gaps, graph, proposal, changed, correction - gain, rng)
            _settle(graph, proposal, changed, accepted)
        _move_edges(first, second, gaps, graph, proposal, rng)
        for child in range(size):
            visited[row, child] = graph[child]


@_uncounted
def _move_edges(first: Weights, second: Weights, gaps: Masks, graph: Masks, proposal: Masks, rng: Rng) -> None:
    for _ in range(len(graph) * (len(graph) + 12) // 2):
        changed, correction = propose_any(graph, proposal, rng.random() * (len(graph) + 12) < 6, rng)
        if changed:
            gain = _passed(first, gaps.shape[1] > 0, graph, proposal, changed, correction, rng)
            accepted = gain > -math.inf
            if accepted and gaps.shape[1]:
                accepted = _confirmed(second, gaps, graph, proposal, changed, correction - gain, rng)
            _settle(graph, proposal, changed, accepted)


@_uncounted
def _passed(
    weights: Weights, screens: bool, graph: Masks, proposal: Masks, changed: int, gain: float, rng: Rng
) -> float:
    """The log ratio by which a move has passed, or -inf if it has not."""
    if not changed or not _acyclic(graph, proposal, changed):
        return -math.inf
    gain += _total_gain(weights, graph, proposal, changed)
    if screens and gain > -math.inf:
        most = _SCREENED if count_bits(changed) == 1 else _SCREENED_REVERSAL
        gain = min(max(gain, -most), most)
    return gain if _accepts(gain, rng) else -math.inf


@inlined
def _settle(graph: Masks, proposal: Masks, changed: int, accepted: bool) -> None:
    """Leave the graph and the proposal equal."""
    while changed:
        child, changed = lowest(changed), changed & changed - 1
        graph[child] = proposal[child] = proposal[child] if accepted else graph[child]


@_uncounted
def _confirmed(own: Weights, gaps: Masks, graph: Masks, proposal: Masks, changed: int, gain: float, rng: Rng) -> bool:
    """Summing over gaps is slow, so a move of one family is mostly judged on the values as they stand."""
    if count_bits(changed) == 1 and rng.random() > _SUMMED_SHARE:
        return _accepts(gain + _total_gain(own, graph, proposal, changed), rng)
    for child in range(len(graph)):
        gain += _odds_gain(own.target, child, graph[child], proposal[child])
    accepted = summed_move(own.target.scorer, gaps, graph, proposal, changed, gain, rng)
    if accepted:
        for slot in range(len(own.cache.keys)):
            own.cache.keys[slot] = -1
    return accepted


@inlined
def _total_gain(weights: Weights, graph: Masks, proposal: Masks, changed: int) -> float:
    gain = 0.0
    while changed:
        child, changed = lowest(changed), changed & changed - 1
        gain += _gain(weights.target, weights.cache, child, graph[child], proposal[child])
    return gain


@helper
def _accepts(gain: float, rng: Rng) -> bool:
    return gain >= 0 or (gain > -LOST and rng.random() < math.exp(gain))


@helper
def _gain(target: Target, cache: Cache, child: int, old: int, new: int) -> float:
    gain = _odds_gain(target, child, old, new)
    for parents, sign in ((new, 1), (old, -1)):
        if gain > -math.inf:
            key = parents << 6 | child
            slot = (key ^ key >> 29) * 0x2545F4914F6CDD1D >> 40 & len(cache.keys) - 1
            if cache.keys[slot] != key:
                cache.keys[slot], cache.scores[slot] = key, _score(target, cache, key)
            gain += sign * cache.scores[slot]
    return gain


@inlined
def _odds_gain(target: Target, child: int, old: int, new: int) -> float:
    if target.required[child] & ~new or count_bits(new) > target.limit:
        return -math.inf
    gain, flipped = 0.0, old ^ new
    while flipped:
        parent, flipped = lowest(flipped), flipped & flipped - 1
        gain += target.odds[parent, child] if new >> parent & 1 else -target.odds[parent, child]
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


@inlined
def propose_any(graph: Masks, proposal: Masks, turns: bool, rng: Rng) -> tuple[int, float]:
    """Gives the families changed and the Hastings term."""
    return _propose_path(graph, proposal, rng) if turns else (_propose_edges(graph, proposal, rng), 0.0)


@inlined
def prior_gain(target: Target, graph: Masks, proposal: Masks, changed: int) -> float:
    gain = 0.0 if _acyclic(graph, proposal, changed) else -math.inf
    while changed:
        child, changed = lowest(changed), changed & changed - 1
        gain += _odds_gain(target, child, graph[child], proposal[child])
    return gain


@helper
def _propose_path(graph: Masks, proposal: Masks, rng: Rng) -> tuple[int, float]:
    """Climb through random parents, and turn the path round. Gives the families changed and the Hastings term."""
    start = child = int(rng.random() * len(graph))
    stopping, changed, ratio = 1.0 if rng.random() < 0.6 else rng.random() ** 4, 0, 1.0
    while graph[child] and (child == start or rng.random() >= stopping):
        parent = _any_member(graph[child], rng)
        proposal[child] ^= 1 << parent
        proposal[parent] ^= 1 << child
        changed, ratio, child = changed | 1 << child | 1 << parent, ratio * count_bits(graph[child]), parent
    rest = changed & ~(1 << start)
    while rest:
        ratio, rest = ratio / count_bits(proposal[lowest(rest)]), rest & rest - 1
    return changed, math.log(ratio * (stopping if proposal[start] else 1) / (stopping if graph[child] else 1))


@helper
def _any_member(mask: int, rng: Rng) -> int:
    for _ in range(int(rng.random() * count_bits(mask))):
        mask &= mask - 1
    return lowest(mask)


@helper
def _propose_edges(graph: Masks, proposal: Masks, rng: Rng) -> int:
    """Flip an edge, replace a parent or trade two variables' places. Gives the families changed."""
    size, kind = len(graph), rng.random()
    child, other = divmod(int(rng.random() * size * size), size)
    if child == other:
        return 0
    if kind < 0.8:
        proposal[child] ^= 1 << other
        return 1 << child
    pair = 1 << child | 1 << other
    if kind < 1 - 0.4 / (size + 4):
        if not graph[child] or graph[child] >> other & 1:
            return 0
        proposal[child] ^= 1 << _any_member(graph[child], rng) | 1 << other
        return 1 << child
    changed = 0
    for variable in range(size):
        parents = graph[variable ^ child ^ other if pair >> variable & 1 else variable]
        proposal[variable] = parents ^ pair if count_bits(parents & pair) == 1 else parents
        changed |= int(proposal[variable] != graph[variable]) << variable
    return changed

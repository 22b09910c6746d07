"""Planning variable elimination: which tables matter, in what order to sum variables out, and what that will cost.

A plan is a list of steps, each `out += a * b` over some axes. No table is touched until its size is known.
Everything here is compiled, because on a net of ordinary size planning takes longer than the sums.
"""

import math

import numpy as np
from numpy.typing import NDArray

from simmel.core.compiling import entry_point, helper

Ints = NDArray[np.int64]
Links = NDArray[np.uint32]
"""Which variables are neighbours: a row of bits for each, 32 to a word."""

FREE, KEPT, PROBED, SEEN, SET = range(5)
"""A node's role in a query. The joint of the kept nodes is wanted, and the marginal of each probed one."""

A_PLACE, A_TABLE, B_PLACE, B_TABLE, OUT_PLACE, OUT_SIZE, FIRST_AXIS, END_AXIS = range(8)
"""The columns of a step. An operand is a node's own table, or ONES, or SCRATCH at its place."""
ONES, SCRATCH = -1, -2
LENGTH, A_STRIDE, B_STRIDE, OUT_STRIDE = range(4)
"""The columns of an axis."""

_NEGLIGIBLE = 3e3
"""The cost, in cells, that one more try at an order must stand to save."""
_TRIES = 12
_WIDEST = 64
"""No plan has a table over more variables than this."""
_BIT_PLACES = np.zeros(37, np.int64)
"""The powers of two in a word all leave different remainders by 37."""
_BIT_PLACES[2 ** np.arange(32) % 37] = np.arange(32)


@helper
def _relevant(starts: Ints, members: Ints, positive: NDArray[np.bool_], roles: Ints) -> NDArray[np.bool_]:
    """The tables that matter: those of ancestors of the query and the evidence.

    A part that the evidence cuts off from the query could only show the evidence to be impossible. It is dropped if its
    tables have no zeros.
    """
    count = len(roles)
    used, part = np.zeros(count, np.bool_), np.arange(count)
    for node in range(count - 1, -1, -1):
        used[node] = (used[node] or roles[node] != FREE) and roles[node] != SET
        for place in range(starts[node], starts[node + 1] - 1 if used[node] else 0):
            parent = members[place]
            used[parent] = True
            if roles[parent] < SEEN:
                part[_root(part, parent)] = _root(part, node)
    wanted = np.zeros(count, np.bool_)
    for node in range(count):
        if used[node] and (roles[node] == KEPT or roles[node] == PROBED or not positive[node]):
            wanted[_root(part, node)] = True
    for node in range(count):
        used[node] = used[node] and wanted[_root(part, node)]
    return used


@helper
def _root(part: Ints, node: int) -> int:
    while part[node] != node:
        part[node] = part[part[node]]
        node = part[node]
    return node


@helper
def _is_linked(linked: Links, a: int, b: int) -> bool:
    return bool(linked[a, b >> 5] >> (b & 31) & 1)


@helper
def _neighbours(linked: Links, variable: int, found: Ints) -> int:
    count = 0
    for place in range(linked.shape[1]):
        word = np.int64(linked[variable, place])
        while word:
            found[count] = 32 * place + _BIT_PLACES[(word & -word) % 37]
            count, word = count + 1, word & (word - 1)
    return count


@helper
def _least(score: NDArray[np.float64], start: int, stop: int) -> int:
    chosen = start
    for variable in range(start, min(stop, len(score))):
        chosen = variable if score[variable] < score[chosen] else chosen
    return chosen


@helper
def _fill(linked: Links, variable: int, weights: NDArray[np.float64], found: Ints) -> float:
    """The weight of the links that summing this variable out would add among its neighbours."""
    count, fill = _neighbours(linked, variable, found), 0.0
    if count > _WIDEST:
        return 1e9
    for a in range(count):
        for b in range(a):
            fill += 0.0 if _is_linked(linked, found[a], found[b]) else weights[found[a]] + weights[found[b]]
    return fill


@helper
def _greedy_order(
    linked: Links, weights: NDArray[np.float64], last: NDArray[np.bool_], attempt: int, give_up: float
) -> tuple[Ints, float]:
    """An order of elimination and its cost in cells. It uses `linked` up.

    The first attempt takes the smallest table each time, the second the least fill, and later ones vary the second.
    """
    count = len(weights)
    order, around, found = np.empty(count, np.int64), np.empty(count + 1, np.int64), np.empty(count + 1, np.int64)
    size, score, cost = weights.copy(), np.empty(count), 0.0
    stale, degree = np.arange(count + 1), count
    leasts = np.full(linked.shape[1], -math.inf)  # of each 32 scores, or minus infinity if one of them has changed
    for variable in range(count):
        for place in range(_neighbours(linked, variable, found)):
            size[variable] += weights[found[place]]
    for turn in range(count):
        for place in range(degree):
            variable = stale[place]
            score[variable] = size[variable] + (1e12 if last[variable] else 0)
            if attempt:
                luck = 1 + (attempt > 1) * ((variable * 7919 + attempt * 104729) * 2654435761 % 1009) / 1009
                score[variable] += 100 * luck * _fill(linked, variable, weights, found)
            leasts[variable >> 5] = -math.inf
        for block in range(len(leasts)):
            if leasts[block] == -math.inf:
                leasts[block] = score[_least(score, 32 * block, 32 * block + 32)]
        block = _least(leasts, turn - turn, len(leasts))  # no constant, for which Numba would compile it again
        chosen = _least(score, 32 * block, 32 * block + 32)
        order[turn], score[chosen], leasts[block] = chosen, math.inf, -math.inf
        cost += math.exp(min(size[chosen], 200))
        if cost > give_up:
            return order, math.inf
        stale, degree = around, _neighbours(linked, chosen, around)
        for a in range(degree):
            linked[around[a], chosen >> 5] ^= 1 << (chosen & 31)
            size[around[a]] -= weights[chosen]
            for b in range(degree):
                if a != b and not _is_linked(linked, around[a], around[b]):
                    linked[around[a], around[b] >> 5] |= 1 << (around[b] & 31)
                    size[around[a]] += weights[around[b]]
    return order, cost


@helper
def _best_order(
    starts: Ints, members: Ints, lengths: Ints, used: NDArray[np.bool_], roles: Ints, limit: float
) -> tuple[Ints, float]:
    """The unobserved nodes in the cheapest order found, with the kept ones last, and its cost."""
    nodes, local, count = np.empty(len(roles), np.int64), np.full(len(roles), -1), 0
    weights, last = np.empty(len(roles)), np.empty(len(roles), np.bool_)
    for node in range(len(roles)):
        if used[node] and roles[node] < SEEN:
            nodes[count], local[node] = node, count
            weights[count], last[count] = math.log(max(lengths[node], 2)), roles[node] == KEPT
            count += 1
    best, least = np.empty(count, np.int64), math.inf
    for attempt in range(_TRIES):
        linked = np.zeros((count, (count + 31) // 32), np.uint32)
        for node in range(len(roles)):
            for a in range(starts[node], starts[node + 1] if used[node] else 0):
                for b in range(starts[node], starts[node + 1]):
                    one, other = local[members[a]], local[members[b]]
                    if one >= 0 and other >= 0 and one != other:
                        linked[one, other >> 5] |= 1 << (other & 31)
        order, cost = _greedy_order(linked, weights[:count], last[:count], attempt, min(least, limit))
        if cost < least:
            least = cost
            for turn in range(count):
                best[turn] = nodes[order[turn]]
        if least < (_NEGLIGIBLE + count * count) * (1 + attempt) ** 2:
            break
    return best, least


@helper
def _multiply(a: int, b: int, summed: int, lengths: Ints, tensors: Ints, scopes: Ints, axes: Ints, ends: Ints) -> int:
    """Add the tensor a * b with one variable summed out, or none if that is -1, and the axes of its step.

    A tensor is a row of (place, table, first, end, next in its bucket); first and end delimit its rows of `scopes`,
    which are (turn of the variable, stride), latest turn first. `ends` counts tensors, scopes, axes and cells so far.
    """
    out, first, first_axis = ends[0], ends[1], ends[2]
    i, j = tensors[a, 2], tensors[b, 2]
    while i < tensors[a, 3] or j < tensors[b, 3]:
        turn_a, turn_b = scopes[i, 0] if i < tensors[a, 3] else -1, scopes[j, 0] if j < tensors[b, 3] else -1
        turn, axis = max(turn_a, turn_b), axes[ends[2]]
        axis[LENGTH], axis[OUT_STRIDE] = lengths[turn], 0
        axis[A_STRIDE], axis[B_STRIDE] = scopes[i, 1] * (turn_a == turn), scopes[j, 1] * (turn_b == turn)
        i, j = i + (turn_a == turn), j + (turn_b == turn)
        ends[2] += 1
        if turn != summed:
            scopes[ends[1], 0] = turn
            ends[1] += 1
    size = 1
    for offset in range(ends[1] - first - 1, -1, -1):
        scopes[first + offset, 1] = axes[first_axis + offset, OUT_STRIDE] = size
        size *= axes[first_axis + offset, LENGTH]
    tensors[out, 0], tensors[out, 1], tensors[out, 2], tensors[out, 3] = ends[3], SCRATCH, first, ends[1]
    ends[0] += 1
    ends[3] += size
    return int(out)


@helper
def _add_leaf(table: int, scope: Ints, lengths: Ints, turns: Ints, tensors: Ints, scopes: Ints, ends: Ints) -> int:
    """Add a tensor for a table over these nodes, leaving out those with no turn, whose values are known."""
    leaf, first, stride = ends[0], ends[1], 1
    for index in range(len(scope) - 1, -1, -1):
        turn, place = turns[scope[index]], ends[1]
        if turn >= 0:
            while place > first and scopes[place - 1, 0] < turn:
                scopes[place, 0], scopes[place, 1] = scopes[place - 1, 0], scopes[place - 1, 1]
                place -= 1
            scopes[place, 0], scopes[place, 1] = turn, stride
            ends[1] += 1
        stride *= lengths[scope[index]]
    tensors[leaf, 0], tensors[leaf, 1], tensors[leaf, 2], tensors[leaf, 3] = 0, table, first, ends[1]
    ends[0] += 1
    return int(leaf)


@helper
def _file(tensor: int, tensors: Ints, scopes: Ints, buckets: Ints) -> None:
    """Put a tensor in the bucket of its earliest variable, narrowest first. The last bucket takes all that are done."""
    width = tensors[tensor, 3] - tensors[tensor, 2]
    bucket = min(scopes[tensors[tensor, 3] - 1, 0], len(buckets) - 1) if width else len(buckets) - 1
    before, after = -1, buckets[bucket]
    while after >= 0 and tensors[after, 3] - tensors[after, 2] < width:
        before, after = after, tensors[after, 4]
    tensors[tensor, 4] = after
    if before < 0:
        buckets[bucket] = tensor
    else:
        tensors[before, 4] = tensor


@entry_point("exact inference")
def plan(
    starts: Ints, members: Ints, lengths: Ints, positive: NDArray[np.bool_], roles: Ints, limit: float
) -> tuple[Ints, Ints, Ints, int]:
    """The steps, their axes, the order of elimination, and the cells of scratch needed; -1 if that passes the limit.

    Node n's table is over `members[starts[n] : starts[n + 1]]`, itself last. The last step leaves the joint of the kept
    nodes, the latest in the order outermost. A probed node gets a table of ones, whose derivative is its marginal;
    that table's place is minus one less than the node's number.
    """
    used = _relevant(starts, members, positive, roles)
    order, cost = _best_order(starts, members, lengths, used, roles, limit)
    room = 2 * len(roles) + 1 if cost <= limit else 0
    steps, axes = np.empty((2 * room, 8), np.int64), np.empty((2 * room * min(_WIDEST, len(order)), 4), np.int64)
    if cost > limit:
        return steps, axes, order, -1
    tensors, scopes = np.empty((3 * room, 5), np.int64), np.empty((len(axes) + len(members) + room, 2), np.int64)
    turns, ordered_lengths, summed = np.full(len(roles), -1), np.empty(len(order), np.int64), 0
    for turn in range(len(order)):
        turns[order[turn]], ordered_lengths[turn] = turn, lengths[order[turn]]
        summed += roles[order[turn]] != KEPT
    ends, buckets = np.zeros(4, np.int64), np.full(summed + 1, -1)
    ones = buckets[0]  # ONES, but not as a constant, for which Numba would compile `_add_leaf` again
    one = _add_leaf(ones, members[:0], lengths, turns, tensors, scopes, ends)
    for node in range(len(roles)):
        scope = members[starts[node] : starts[node + 1]]
        if used[node]:
            _file(_add_leaf(node, scope, lengths, turns, tensors, scopes, ends), tensors, scopes, buckets)
        if roles[node] == PROBED:
            probe = _add_leaf(ones, scope[-1:], lengths, turns, tensors, scopes, ends)
            tensors[probe, 0] = -1 - node
            _file(probe, tensors, scopes, buckets)
    count = 0
    for turn in range(summed + 1):
        product, other = (buckets[turn], tensors[buckets[turn], 4]) if buckets[turn] >= 0 else (one, -1)
        while True:
            b, step = other if other >= 0 else one, steps[count]
            other = tensors[other, 4] if other >= 0 else -1
            step[A_PLACE], step[A_TABLE], step[B_PLACE] = tensors[product, 0], tensors[product, 1], tensors[b, 0]
            step[B_TABLE], step[OUT_PLACE], step[FIRST_AXIS] = tensors[b, 1], ends[3], ends[2]
            product = _multiply(
                product, b, turn if other < 0 and turn < summed else -1, ordered_lengths, tensors, scopes, axes, ends
            )
            step[OUT_SIZE], step[END_AXIS] = ends[3] - step[OUT_PLACE], ends[2]
            count += 1
            if other < 0:
                break
        if turn < summed:
            _file(product, tensors, scopes, buckets)
    return steps[:count].copy(), axes[: ends[2]].copy(), order, ends[3] if ends[3] <= 2 * limit else -1

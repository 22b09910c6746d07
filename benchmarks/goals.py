"""Goal inference against NumPy value iteration and memo, and the other things that can be asked of one agent."""

import collections
import functools
import importlib.util
import itertools
import os

import numpy as np

import simmel
from benchmarks.measuring import Row, against, duration, seconds

MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
LETTERS = "ABCDEFGHIJKLMNOPQRTU"
SIZES = [(21, 3), (21, 20), (51, 3), (51, 20), (101, 10), (201, 3), (201, 20)]
MEMO_SIZES = [(21, 3), (21, 20), (31, 3)]
"""memo's arrays have goals x cells x moves x cells entries, so its time grows steeply with the side."""
WATCHED = 20


def maze(side, rng):
    """Corridors dug depth first, with a tenth of the walls between them knocked through."""
    free, stack = np.zeros((side, side), bool), [(1, 1)]
    free[1, 1] = True
    while stack:
        y, x = stack[-1]
        ahead = [(y + 2 * dy, x + 2 * dx) for dy, dx in MOVES.values()]
        if not (new := [cell for cell in ahead if 0 < min(cell) <= max(cell) < side and not free[cell]]):
            stack.pop()
            continue
        stack.append(cell := new[rng.integers(len(new))])
        free[cell] = free[(y + cell[0]) // 2, (x + cell[1]) // 2] = True
    between = np.indices((side - 2, side - 2)).sum(axis=0) % 2 == 1
    free[1:-1, 1:-1] |= between & (rng.random(between.shape) < 0.1)
    return free


def room(side, rng):
    return np.pad(np.ones((side - 2, side - 2), bool), 1)


def case(layout, side, count):
    """A file's content, and a shortest way to the farthest goal."""
    rng = np.random.default_rng([side, count])
    free = layout(side, rng)
    start, *goals = map(tuple, rng.permutation(np.argwhere(free))[: count + 1].tolist())
    cells = np.where(free, ".", "#")
    cells[tuple(np.transpose([start, *goals]))] = list("S" + LETTERS[:count])
    ways, queue = {start: ()}, collections.deque([start])
    while queue:
        y, x = here = queue.popleft()
        for name, (dy, dx) in MOVES.items():
            if free[cell := (y + dy, x + dx)] and cell not in ways:
                ways[cell] = (*ways[here], name)
                queue.append(cell)
    path = max((ways[goal] for goal in goals), key=len)
    return {"kind": "agent", "map": "\n".join(map("".join, cells)), "goals": list(LETTERS[:count])}, list(path)


def ours(content, path):
    return list(simmel.infer(simmel.load(content), path=path, workers=1).posterior["goal"].values())


def parsed(content):
    """The map's characters, and the place of the start and of each goal in reading order."""
    text = content["map"].replace("\n", "")
    cells = np.frombuffer(text.encode(), np.uint8).reshape(-1, content["map"].index("\n"))
    return cells, text.index("S"), np.array([text.index(goal) for goal in content["goals"]])


def with_numpy(content, path):
    """All goals at once, in single precision, by shifted slices of one flat array, until nothing changes."""
    cells, start, goals = parsed(content)
    width, rows = cells.shape[1], np.arange(len(goals))
    step = np.tile(np.where(cells.ravel() == ord("#"), np.inf, 1).astype(np.float32), len(goals))[width:-width]
    table = np.full((len(goals), cells.size), np.inf, np.float32)
    table[rows, goals] = 0
    costs, new = table.ravel(), np.empty_like(step)
    inner = costs[width:-width]
    while True:
        np.minimum(costs[: -2 * width], costs[2 * width :], out=new)
        np.minimum(new, costs[width - 1 : -width - 1], out=new)
        np.minimum(new, costs[width + 1 : -width + 1], out=new)
        new += step
        if not (new < inner).any():
            break
        np.minimum(inner, new, out=inner)
    shifts = np.array([-width, width, -1, 1])
    moves = np.array([list(MOVES).index(move) for move in path])
    visited = start + np.r_[0, shifts[moves].cumsum()[:-1]]
    scores = -table[:, visited[:, None] + shifts].astype(float)
    return posterior(scores, moves, goals[:, None] == visited)


def posterior(scores, moves, arrived):
    policy = scores - np.logaddexp.reduce(scores, axis=2, keepdims=True)
    total = np.where(arrived, -np.inf, policy[:, np.arange(len(moves)), moves]).sum(axis=1)
    return np.exp(total - np.logaddexp.reduce(total))


def with_table(content, path):
    """The textbook form: all goals at once, through a table of each free cell's successors."""
    cells, start, goals = parsed(content)
    numbers, after, moves, visited = tables(cells, start, path)
    costs, ends = np.full((len(after) + 1, len(goals)), np.inf), (numbers[goals], np.arange(len(goals)))
    costs[ends] = 0
    by_move = np.ascontiguousarray(after.T)
    while True:
        new = 1 + costs.take(by_move, axis=0).min(axis=0)
        new[ends] = 0
        if np.array_equal(new, costs[:-1]):
            return posterior(-np.moveaxis(costs[after[visited]], 2, 0), moves, numbers[goals, None] == visited)
        costs[:-1] = new


def tables(cells, start, path):
    """Each cell's number among the free ones, their successors or -1, and the path's moves and the cells they leave."""
    free, shifts = np.flatnonzero(cells != ord("#")), np.array([-cells.shape[1], cells.shape[1], -1, 1])
    numbers = np.full(cells.size, -1)
    numbers[free] = np.arange(len(free))
    after, moves = numbers[free[:, None] + shifts], np.array([list(MOVES).index(move) for move in path])
    visited = numbers[start + np.r_[0, shifts[moves].cumsum()[:-1]]]
    return numbers, after, moves, visited


def with_memo(content, path):
    """A function that gives the posterior by memo. Its tables are built, and its depth is found, beforehand."""
    from benchmarks.peers.memo_goals import planner

    cells, start, goals = parsed(content)
    numbers, after, moves, visited = tables(cells, start, path)
    reached, depth = np.arange(len(after) + 1) == numbers[goals, None], 1
    while not reached[:, :-1].all():
        reached[:, :-1], depth = reached[:, :-1] | reached[:, after].any(axis=2), depth + 1
    worth = planner(after, numbers[goals], depth)

    def infer():
        scores = np.where(after[visited] >= 0, np.moveaxis(np.asarray(worth(), float)[visited], 2, 0), -np.inf)
        return posterior(scores, moves, numbers[goals, None] == visited)

    return infer


def timed(given, theirs, repeats):
    """Our time and a peer's, once their posteriors have been seen to agree."""
    np.testing.assert_allclose(ours(*given), theirs(), atol=1e-5)
    return seconds(lambda: ours(*given), max(5, repeats)), seconds(theirs, repeats)


def against_numpy(layout, side, count):
    content, path = case(layout, side, count)
    given, repeats = (content, path[:WATCHED]), 31 if side < 100 else 3
    sliced, table = (timed(given, functools.partial(peer, *given), repeats) for peer in (with_numpy, with_table))
    row = against(f"{layout.__name__} of {side}, {count} goals", *sliced, "NumPy", 3)
    return row._replace(measured=f"{row.measured} (by table: {table[1] / table[0]:.1f} times)")


def against_memo(side, count):
    content, path = case(maze, side, count)
    given = content, path[:WATCHED]
    return against(f"maze of {side}, {count} goals", *timed(given, with_memo(*given), 3), "memo", 10)


def others(side):
    content, path = case(maze, side, 3)
    content["beta"], half, rows = 2, path[: len(path) // 2], content["map"].splitlines()
    places = [f"at({x}, {y})" for x, y in itertools.product(range(1, side, side // 6 * 2), repeat=2)]
    rows[side // 2 | 1] = rows[side // 2 | 1][0] + rows[side // 2 | 1][1:].replace("#", "W", 1)
    walled = {"map": "\n".join(rows), "legend": {"W": {"type": "wall"}}}
    questions = {
        "changing goals": lambda: simmel.infer(simmel.load(content | {"switch": 0.05}), path=path).timeline,
        f"{len(places)} subgoals": lambda: simmel.infer(simmel.load(content | {"subgoals": places}), path=path),
        "`predict` the next move": lambda: simmel.predict(simmel.load(content), "next", path=half),
        "`predict` the number of steps": lambda: simmel.predict(simmel.load(content), "steps", path=half, workers=1),
        "`counterfactual`, a wall removed": lambda: simmel.counterfactual(
            simmel.load(content | walled), "steps", remove="W", path=path, workers=1
        ),
        "`explain`, the goal and a wall": lambda: simmel.explain(
            simmel.load(content | walled), "arrived", path=path, workers=1
        ),
    }
    for what, ask in questions.items():
        yield Row(f"{what}; maze of {side}, path of {len(path)}", duration(seconds(ask, 3)))


def run():
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if cores:
        os.sched_setaffinity(0, {min(cores)})
    try:
        yield from rows()
    finally:
        if cores:
            os.sched_setaffinity(0, cores)


def rows():
    for layout, (side, count) in itertools.product((maze, room), SIZES):
        yield against_numpy(layout, side, count)
    if importlib.util.find_spec("memo"):
        yield from itertools.starmap(against_memo, MEMO_SIZES)
    else:
        yield Row("goal inference against memo", "not measured: memo-lang needs Python 3.12 or later", "10 times")
    for side in (21, 101):
        yield from others(side)

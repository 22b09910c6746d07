"""An agent on a small map, by brute force: every episode is listed. It shares no code with the library."""

import functools
import itertools
import math
from collections import defaultdict
from typing import NamedTuple

MOVES = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
LEGEND = {"W": {"type": "wall"}, "~": {"terrain": "mud"}}
MUD, FLIP = 2.5, 0.3


def content(rng, kind):
    """A random map of 3 by 3 cells with a start, two or three goals, a named wall, and perhaps mud or a gate."""
    goals = "ABC"[: rng.integers(2, 4)]
    cells = list(("SW" + goals + ("g" if kind == "gate" else "~") + rng.choice([".", "#"])).ljust(9, "."))
    rng.shuffle(cells)
    found = {
        "kind": "agent",
        "map": "\n".join("".join(cells[row : row + 3]) for row in (0, 3, 6)),
        "legend": LEGEND | ({"g": {"type": "gate", "flip": FLIP}} if kind == "gate" else {}),
        "costs": {"mud": MUD},
        "goals": {goal: int(rng.integers(1, 4)) for goal in goals},
        "beta": [0.5, 2.0],
        "slip": float(rng.choice([0, 0.2])),
        "horizon": 3 if kind == "gate" else 4,
    }
    places = [f"at({n % 3}, {n // 3})" for n, cell in enumerate(cells) if cell in ".~"]
    return found | {"switch": {"switch": 0.25}, "subgoals": {"subgoals": places[:2]}}.get(kind, {})


class Moment(NamedTuple):
    cell: tuple
    is_open: bool
    goal: str
    via: tuple | None  # a subgoal that is still ahead
    move: str = ""  # the one that led here


class World:
    def __init__(self, given, beta, removed=(), fixed_goal=False):
        self.given, self.beta, self.switch = given, beta, 0 if fixed_goal else given.get("switch", 0)
        rows = given["map"].splitlines()
        self.cells = {(x, y): "." if c in removed else c for y, row in enumerate(rows) for x, c in enumerate(row)}
        self.cells = {cell: c for cell, c in self.cells.items() if c not in "#W"}
        self.places = {c: cell for cell, c in self.cells.items()}
        self.flips = [(False, 1 - FLIP), (True, FLIP)] if "g" in self.places else [(False, 1)]
        self.costs = functools.cache(self._costs)

    def options(self, cell, is_open):
        """Move -> the cell that it leads to, and its cost."""
        ahead = {name: (cell[0] + dx, cell[1] + dy) for name, (dx, dy) in MOVES.items()}
        cost = MUD if self.cells[cell] == "~" else 1
        found = {
            name: (to, cost) for name, to in ahead.items() if to in self.cells and (is_open or self.cells[to] != "g")
        }
        return found | ({"stay": (cell, 1)} if "g" in self.places else {})

    def _costs(self, end):
        """The least expected cost from each state that can reach the end."""
        near = {end}
        for _ in self.cells:
            near |= {cell for cell in self.cells if any(to in near for to, _ in self.options(cell, True).values())}
        costs = dict.fromkeys(itertools.product(near, (True, False)), 0.0)
        for _ in range(200 if "g" in self.places else 30):
            costs = {state: 0 if state[0] == end else min(self._totals(costs, *state).values()) for state in costs}
        return costs

    def _totals(self, costs, cell, is_open):
        return {
            name: cost + sum(p * costs[to, is_open ^ flip] for flip, p in self.flips)
            for name, (to, cost) in self.options(cell, is_open).items()
        }

    def reaches(self, end):
        return (self.places["S"], True) in self.costs(end)

    def goals(self):
        return {goal: w for goal, w in self.given["goals"].items() if self.reaches(self.places[goal])}

    def firsts(self):
        """The first moment, the subgoal's name, and their prior."""
        names = self.given.get("subgoals", [])
        vias = [("none", None, 0.5)] + [(n, (int(n[3]), int(n[6])), 0.5 / len(names)) for n in names]
        found = [
            (Moment(self.places["S"], True, goal, via), name, weight * p)
            for goal, weight in self.goals().items()
            for name, via, p in vias
            if via is None or self.reaches(via)
        ]
        return [(first, name, p / sum(p for *_, p in found)) for first, name, p in found]

    def turns(self, now, step):
        others = {goal: w for goal, w in self.goals().items() if goal != now.goal}
        if step == 1 or not others or now.move == "nothing":
            return {now.goal: 1}
        leaving = {goal: self.switch * w / sum(others.values()) for goal, w in others.items()}
        return dict(sorted((leaving | {now.goal: 1 - self.switch}).items()))

    def policy(self, now):
        end = now.via or self.places[now.goal]
        if now.cell == end or now.move == "nothing" or not self.reaches(end):
            return {"nothing": 1}
        liking = {m: math.exp(-self.beta * c) for m, c in self._totals(self.costs(end), now.cell, now.is_open).items()}
        slip = self.given["slip"]
        return {move: (1 - slip) * w / sum(liking.values()) + slip / len(liking) for move, w in liking.items()}

    def after(self, now, move, flip):
        if move == "nothing":
            return now._replace(move=move)
        cell = self.options(now.cell, now.is_open)[move][0]
        return Moment(cell, now.is_open ^ flip, now.goal, None if cell == now.via else now.via, move)


def episodes(world, first):
    """Every list of moments up to the horizon, with its probability."""
    found = [([first], 1.0)]
    for step in range(1, world.given["horizon"] + 1):
        found = [
            ([*past, world.after(now, move, flip)], p * p_goal * p_move * p_flip)
            for past, p in found
            for goal, p_goal in world.turns(past[-1], step).items()
            if p_goal
            for now in [past[-1]._replace(goal=goal)]
            for move, p_move in world.policy(now).items()
            for flip, p_flip in world.flips
        ]
    return found


def twins(actual, past, imagined, first):
    """Every imagined episode that may go with an actual one, with its probability given that one."""
    found = [([first], True, 1.0)]
    for step, (before, was) in enumerate(itertools.pairwise(past), start=1):
        policy = actual.policy(before._replace(goal=was.goal))
        flips = imagined.flips if was.move == "nothing" else [(before.is_open != was.is_open, 1)]
        found = [
            ([*own, imagined.after(now, move, flip)], following and move == was.move, p * p_goal * p_move * p_flip)
            for own, following, p in found
            for goal, p_goal in _same_draw(actual.turns(before, step), was.goal, imagined.turns(own[-1], step))
            for now in [own[-1]._replace(goal=goal)]
            for move, p_move in _kept(policy, was.move, imagined.policy(now), following).items()
            for flip, p_flip in flips
            if p_goal * p_move > 1e-14
        ]
    return found


def _same_draw(actual, chosen, imagined):
    high = dict(zip(actual, itertools.accumulate(actual.values()), strict=True))[chosen]
    ends = zip(imagined.items(), itertools.accumulate(imagined.values()), strict=True)
    low = high - actual[chosen]
    return [(name, max(0, min(high, end) - max(low, end - p)) / actual[chosen]) for (name, p), end in ends]


def _kept(actual, move, imagined, following):
    if not following:
        return imagined
    keep = min(1, imagined.get(move, 0) / actual[move])
    gains = {name: max(0, p - actual.get(name, 0)) for name, p in imagined.items()}
    return {
        name: (1 - keep) * gain / (sum(gains.values()) or 1) + keep * (name == move) for name, gain in gains.items()
    }


def fits(past, path):
    return all(
        now.move != "nothing" and (now.move == seen if isinstance(seen, str) else seen in ({}, list(now.cell)))
        for now, seen in zip(past[1:], path, strict=False)
    )


def value(target, world, past, watched):
    moves = [now.move for now in past[1:]] + ["nothing"]
    return {
        "next": lambda: moves[watched],
        "move(1)": lambda: moves[0],
        "move(3)": lambda: moves[2],
        "steps": lambda: sum(move != "nothing" for move in moves),
        "visited(B)": lambda: any(now.cell == world.places["B"] for now in past),
        "at(A)": lambda: past[-1].cell == world.places["A"],
        "arrived": lambda: past[-1].via is None and past[-1].cell == world.places[past[-1].goal],
        "goal": lambda: past[watched].goal,
        "beta": lambda: world.beta,
    }[target]()


def distribution(pairs):
    totals = defaultdict(float)
    for found, p in pairs:
        totals[str(found).lower() if isinstance(found, bool) else str(found)] += p
    return {found: p / sum(totals.values()) for found, p in totals.items()}

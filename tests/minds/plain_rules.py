"""The rules of maps once more, one state at a time, with sets and tuples."""

import itertools
import math
from typing import NamedTuple

WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
DIAGONALS = {f"{a}-{b}": (WAYS[b][0], WAYS[a][1]) for a in ("up", "down") for b in ("left", "right")}
LEGEND = {
    "~": {"terrain": "mud"},
    "|": {"type": "glass"},
    "a": {"type": "thing", "name": "apple", "terrain": "mud"},
    "p": {"type": "thing", "name": "pear"},
    "k": {"type": "key"},
    "D": {"type": "door"},
    "g": {"type": "gate", "flip": 0.25},
    "h": {"type": "gate", "open": False, "flip": 0.5},
    "b": {"type": "box"},
}


class State(NamedTuple):
    at: tuple
    taken: frozenset
    opened: frozenset
    boxes: frozenset


def plus(cell, way, times=1):
    return cell[0] + times * way[0], cell[1] + times * way[1]


class Rules:
    def __init__(self, content):
        self.content = {"moves": 4, "collect": "passing", "carry": None, "pushes": True, "fences": []} | content
        self.cells = {(x, y): c for y, row in enumerate(content["map"].split()) for x, c in enumerate(row)}
        self.start = State(*self.all("S"), frozenset(), self.all("g"), self.all("b"))

    def all(self, symbols):
        return frozenset(cell for cell, symbol in self.cells.items() if symbol in symbols)

    def keys(self, state):
        return len(state.taken & self.all("k")) - len(state.opened & self.all("D"))

    def clear(self, state, cell):
        symbol = self.cells.get(cell, "#")
        return symbol not in "#|" and (symbol not in "Dgh" or cell in state.opened)

    def fenced(self, a, b):
        return any({tuple(one), tuple(other)} == {a, b} for one, other in self.content["fences"])

    def passable(self, state, cell, way):
        to = plus(cell, way)
        if not all(way):
            return self.clear(state, to) and not self.fenced(cell, to)
        corners = (to[0], cell[1]), (cell[0], to[1])
        return self.clear(state, to) and all(
            self.clear(state, corner) and not self.fenced(cell, corner) and not self.fenced(corner, to)
            for corner in corners
        )

    def collect(self, state):
        symbol, carry = self.cells[state.at], self.content["carry"]
        full = carry is not None and len(state.taken & self.all("ap")) >= carry
        if state.at in state.taken or symbol not in "apk" or (full and symbol != "k"):
            return None, {}
        gain = {} if symbol == "k" else {f"reward.{LEGEND[symbol]['name']}": 1}
        return state._replace(taken=state.taken | {state.at}), gain

    def move(self, state, way, pulling):
        to, behind, boxes, extra = plus(state.at, way), plus(state.at, way, -1), state.boxes, {}
        if not self.passable(state, state.at, way):
            return None, {}
        if pulling:
            if behind not in boxes or to in boxes or self.fenced(behind, state.at):
                return None, {}
            boxes, extra = boxes - {behind} | {state.at}, {"cost.box": -1}
        elif to in boxes:
            if all(way) or not self.content["pushes"] or not self.passable(state, to, way) or plus(to, way) in boxes:
                return None, {}
            boxes, extra = boxes - {to} | {plus(to, way)}, {"cost.box": -1}
        state = state._replace(at=to, boxes=boxes)
        taken, gain = self.collect(state) if self.content["collect"] == "passing" else (None, {})
        return taken or state, extra | gain

    def attempt(self, state, action):
        """The next state or None, and the payoffs."""
        verb, _, way = action.partition("-")
        if action == "stay":
            return state, {"cost.stay": -1}
        if action == "take":
            after, gain = self.collect(state)
            return after, {"cost.take": -1} | gain
        if verb == "unlock":
            door = plus(state.at, WAYS[way])
            can = door in self.all("D") - state.opened and self.keys(state) and not self.fenced(state.at, door)
            return state._replace(opened=state.opened | {door}) if can else None, {"cost.unlock": -1}
        vector = (WAYS | DIAGONALS)[way if verb == "pull" else action]
        after, extra = self.move(state, vector, verb == "pull")
        return after, {"cost.mud" if self.cells[state.at] in "~a" else "cost.floor": -math.hypot(*vector)} | extra

    def step(self, state, action):
        """Next state -> chance, which is empty if the action is not available; and the payoffs."""
        after, payoffs = self.attempt(state, action)
        after = after or (state if self.content.get("bump") else None)
        gates, outcomes = sorted(self.all("gh")), {}
        for flips in itertools.product((False, True), repeat=len(gates)) if after else ():
            chances = [LEGEND[self.cells[gate]]["flip"] for gate in gates]
            flipped = after._replace(opened=after.opened ^ set(itertools.compress(gates, flips)))
            outcomes[flipped] = math.prod(p if flip else 1 - p for p, flip in zip(chances, flips, strict=True))
        return outcomes, payoffs

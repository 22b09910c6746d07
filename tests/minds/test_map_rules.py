"""The tables of random small maps against a plain implementation of the rules."""

import random

import numpy as np
import pytest

import simmel
from benchmarks.utility import locked_maze
from simmel.minds.grids.grid import FIRST_BOX, OPENED, TAKEN
from simmel.minds.setting import Setting
from tests.minds.plain_rules import DIAGONALS, LEGEND, WAYS, Rules, State, plus


def random_map(seed):
    rng = random.Random(seed)
    width, height = rng.choice([(4, 3), (3, 4), (6, 2), (4, 4)])
    cells = ["S", "G", *rng.sample("~~##|aapkkkDDDghbb", 6)]
    cells += "." * (width * height - len(cells))
    rng.shuffle(cells)
    corners = [(rng.randrange(width - 1), rng.randrange(height - 1)) for _ in range(rng.randrange(3))]
    return {
        "kind": "agent",
        "map": "\n".join("".join(cells[y * width :][:width]) for y in range(height)),
        "legend": {symbol: meaning for symbol, meaning in LEGEND.items() if symbol in cells},
        "goals": ["G"],
        "fences": [[cell, plus(cell, rng.choice([(1, 0), (0, 1)]))] for cell in corners],
        "moves": rng.choice([4, 8]),
        "collect": rng.choice(["passing", "take"]),
        "carry": rng.choice([None, 0, 1, 2]),
        "pushes": rng.random() < 0.8,
        "bump": rng.random() < 0.3,
        "stay": rng.random() < 0.3,
    }


def decoded(setting, number):
    grid = setting.grid
    row, cell = setting.problem.facts.arrangements[number // grid.count], number % grid.count
    places = list(zip(grid.xs.tolist(), grid.ys.tolist(), strict=True))
    taken, opened = (
        frozenset(places[c] for c in np.flatnonzero(bits[0] & row[column]))
        for bits, column in ((grid.item_bits, TAKEN), (grid.door_bits, OPENED))
    )
    return State(places[cell], taken, opened, frozenset(places[c] for c in row[FIRST_BOX:]))


@pytest.mark.parametrize("seed", range(100))
def test_every_step_follows_the_plain_rules(seed):
    content = random_map(seed)
    setting, rules, rng = Setting(content), Rules(content), random.Random(seed)
    problem, waiting = setting.problem, [setting.problem.starts[0].state]
    assert decoded(setting, waiting[0]) == rules.start
    actions = {*WAYS, *(DIAGONALS if content["moves"] == 8 else ()), *problem.actions}
    actions |= {f"{verb}-{way}" for verb in ("unlock", "pull")[: 1 + content["pushes"]] for way in WAYS}
    seen = set(waiting)
    for _ in range(80):
        number = waiting.pop(rng.choice([-1, rng.randrange(len(waiting))]))
        state = decoded(setting, number)
        assert not any(rules.attempt(state, action)[0] for action in actions - set(problem.actions))
        for index, action in enumerate(problem.actions):
            outcomes, payoffs = rules.step(state, action)
            afters = [after for after in problem.successors[number, index].tolist() if after >= 0]
            found = {decoded(setting, after): problem.chances[number, index, k] for k, after in enumerate(afters)}
            assert found == outcomes, (state, action)
            amounts = zip(problem.payoffs, problem.amounts[problem.bundles[number, index, 0]], strict=True)
            assert not afters or {name: amount for name, amount in amounts if amount} == payoffs
            waiting += sorted(set(afters) - seen)
            seen |= set(afters)
        if not waiting:
            break


def test_a_wall_of_one_world_has_corners():
    content = {"kind": "agent", "map": "SX\n.G", "moves": 8, "goals": ["G"]}
    agent = simmel.load(content | {"worlds": {"open": {"X": "."}, "walled": {"X": "#"}}})
    assert simmel.infer(agent, "world", path=["down-right"]).posterior["world"] == {"open": 1, "walled": 0}


def test_keys_behind_locked_doors_do_not_multiply_the_states():
    legend = {"k": {"type": "key"}, "D": {"type": "door"}}
    corridor = Setting({"kind": "agent", "map": "S" + ".k.D" * 20 + "G", "legend": legend, "goals": ["G"]})
    assert len(corridor.problem.facts.arrangements) == 41


def test_a_maze_with_eight_keys_and_doors_can_be_solved():
    agent = simmel.load(locked_maze(21, 8, seed=0) | {"beta": 20})
    assert simmel.predict(agent, "arrived").probability == pytest.approx(1)

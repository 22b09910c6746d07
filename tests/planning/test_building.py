"""Building with blocks, against the statics of simple stacks, brute force and closed forms."""

import itertools
import json
import math
from statistics import NormalDist

import numpy as np
import pytest
from typer.testing import CliRunner

import simmel
from simmel import towers
from simmel.cli.app import app
from simmel.towers.building.site import Site

FLOOR = {"floor": {"box": [80, 1], "position": [0, -0.5], "fixed": True}}


def scene(blocks, **more):
    bodies = {
        name: own if isinstance(own, dict) else {"box": [1, 0.5], "position": own} for name, own in blocks.items()
    }
    return simmel.load({"kind": "scene", "duration": 2, "gravity": [0, -9.81], "bodies": bodies | FLOOR} | more)


def stacks(*piles):
    return {name: [3 * x, 0.25 + 0.5 * level] for x, pile in enumerate(piles) for level, name in enumerate(pile)}


def stands(model):
    site = Site(model.stage.layout, None)
    return not site.tottering(site.goal)


@pytest.mark.parametrize("dimension", [2, 3])
def test_statics_agree_with_centres_of_mass_in_simple_stacks(dimension):
    made = [towers.random_tower(5, dimension, seed=seed, spread=0.35) for seed in range(25)]
    verdicts = [stands(tower) for tower in made]
    assert verdicts == [towers.margin(tower) > 0 for tower in made] and 3 < sum(verdicts) < 22


@pytest.mark.parametrize(("friction", "expected"), [(0.55, False), (0.6, True)])
def test_a_block_stands_on_a_slope_if_friction_exceeds_its_tangent(friction, expected):
    up = np.array([-math.sin(math.radians(30)), math.cos(math.radians(30))])
    slope = {"box": [6, 1], "position": [0, 3], "angle": 30, "fixed": True}
    block = {"box": [1, 0.2], "position": list([0, 3] + 0.6 * up), "angle": 30}
    assert stands(scene({"slope": slope, "block": block}, material={"friction": friction})) == expected


def test_a_bridge_needs_both_piers_first():
    deck = {"box": [3, 0.5], "position": [0, 0.75]}
    answer = towers.build(scene({"deck": deck, "east": [1.2, 0.25], "west": [-1.2, 0.25]}))
    assert (answer.order[-1], answer.hands, answer.risk) == ("deck", 1, 0)
    with pytest.raises(simmel.NoPlanError, match=r"no plan: the target cannot stand.*deck"):
        towers.build(scene({"deck": deck, "east": [1.2, 0.25]}))


def seesaw(loads):
    """A plank of mass 1 on a pivot 0.4 wide, with a cube of each mass at each place."""
    blocks = {"pivot": {"box": [0.4, 0.5], "position": [0, 0.25], "fixed": True}}
    blocks["plank"] = {"box": [5, 0.2], "position": [0, 0.6], "mass": 1}
    return scene(
        blocks | {f"w{i}": {"box": [0.3, 0.3], "position": [x, 0.85], "mass": m} for i, (x, m) in enumerate(loads)}
    )


def test_one_hand_is_enough_just_when_some_order_stays_balanced():
    def balanced(loads):
        return abs(sum(x * mass for x, mass in loads)) < 0.2 * (1 + sum(mass for _, mass in loads))

    random, seen = np.random.default_rng(0), []
    while len(seen) < 16:
        loads = list(
            zip(random.choice(np.arange(-2, 2.1, 0.4), 4, replace=False), random.uniform(0.1, 1, 4), strict=True)
        )
        if balanced(loads):
            easy = any(all(balanced(order[:k]) for k in range(4)) for order in itertools.permutations(loads))
            answer = towers.build(seesaw(loads), caution=0)
            assert answer.hands == (1 if easy else 2)
            placed = [loads[int(name[1])] for name in answer.order[1:]]
            assert [step.held is None for step in answer.steps[1:]] == [balanced(placed[: k + 1]) for k in range(4)]
            seen.append(easy)
    assert any(seen) and not all(seen)


def test_a_cantilever_needs_two_hands_however_many_blocks_lie_about():
    content = simmel.example("cantilever").stage.content
    litter = {f"b{i}": {"box": [0.2, 0.2], "position": [3 + 0.25 * i, 0.1]} for i in range(24)}
    target = simmel.load(content | {"bodies": content["bodies"] | litter, "noise": {}})
    steps = {step.block: step for step in towers.build(target).steps}
    assert (steps["beam"].held, steps["weight"].holding, steps["weight"].held) == ("beam", "beam", None)
    with pytest.raises(simmel.NoPlanError, match="needs two hands"):
        towers.build(target, hands=1)


def test_two_cards_that_lean_on_each_other_need_two_hands():
    cos, sin = math.cos(math.radians(15)), math.sin(math.radians(15))
    x, y = sin + 0.05 * cos, cos + 0.05 * sin
    cards = {
        name: {"box": [0.1, 2], "position": [side * x, y], "angle": side * 15} for name, side in (("a", -1), ("b", 1))
    }
    assert towers.build(scene(cards)).hands == 2


def test_what_needs_three_hands_has_no_plan():
    def arm(side):
        beam = {"box": [2, 0.2], "position": [side * 1.1, 0.6]}
        return {f"pier{side + 1}": {"box": [0.4, 0.5], "position": [side * 1.9, 0.25]}, f"beam{side + 1}": beam}

    lid = {"lid": {"box": [4.2, 0.2], "position": [0, 0.8], "mass": 100}}
    with pytest.raises(simmel.NoPlanError, match="even with two hands"):
        towers.build(scene(arm(-1) | arm(1) | lid))


def fewest_moves(start, target):
    """Breadth first in a world of piles: a block is in its first pile, aside, or in its last."""
    level, count = {tuple(start)}, 0
    while tuple(target) not in level:
        after, count = set(), count + 1
        for piles in level:
            aside = set("".join(target)) - set("".join(piles))
            lifted = [((*piles[:i], p[:-1], *piles[i + 1 :]), p[-1]) for i, p in enumerate(piles) if p]
            after |= {rest for rest, _ in lifted}
            for rest, block in [*lifted, *((piles, block) for block in aside)]:
                after |= {
                    (*rest[:i], p + block, *rest[i + 1 :])
                    for i, p in enumerate(rest)
                    if target[i].startswith(p + block)
                }
        level = after
    return count


def test_restacking_takes_the_fewest_moves():
    random = np.random.default_rng(1)
    for _ in range(12):
        start, target = (
            ["".join(pile) for pile in np.split(random.permutation(list("ABCDE")), sorted(random.integers(0, 6, 2)))]
            for _ in range(2)
        )
        answer = towers.build(scene(stacks(*target)), scene(stacks(*start)), caution=0)
        assert len(answer.steps) == fewest_moves(start, target)


def test_effort_and_risk_have_their_closed_forms():
    start, target = scene({"A": [0, 0.25], "B": [-3, 0.25]}), {"A": [0, 0.25], "B": [0.4, 0.75]}
    answer = towers.build(scene(target, noise={"position": [0.1, 0]}), start, samples=2000)
    assert answer.order == ["B"] and answer.effort == answer.caution == pytest.approx(1 + 3.4 + 0.5)
    assert answer.risk == pytest.approx(NormalDist(0, 0.1 * math.sqrt(2)).cdf(-0.1), abs=0.035)
    assert answer.difficulty == pytest.approx(answer.effort * (1 + answer.risk))
    assert json.loads(json.dumps(facts := answer.to_dict())) == facts and facts["standard_error"] > 0


def test_the_counterweight_goes_on_before_the_load():
    risky = seesaw([(1.2, 0.19), (-0.6, 0.19)]).stage.content | {"noise": {"position": [0.05, 0]}}
    assert towers.build(simmel.load(risky), samples=64).order == ["plank", "w1", "w0"]


def test_past_its_allowance_the_search_still_builds_and_says_so(monkeypatch):
    monkeypatch.setattr("simmel.towers.building.construction._MOST_SIMULATED", 1)
    answer = towers.build(scene(stacks("CBA")), scene(stacks("ABC")))
    assert (answer.order, answer.optimal) == (list("CBACBA"), False) and "a better one may exist" in str(answer)


def test_a_finished_tower_takes_no_moves(tmp_path):
    answer = towers.build(*[scene(stacks("AB"))] * 2)
    assert (answer.steps, answer.difficulty) == ([], 0) and "already built" in str(answer)
    assert len(answer.plot(tmp_path / "done.png").axes) == 1


def test_the_storyboard_has_a_frame_for_each_move():
    answer = towers.build(towers.random_tower(3, 3, stable=True, noise=0))
    assert [axes.get_title("left") for axes in answer.plot().axes] == [f"{i}. place b{i}" for i in (1, 2, 3)]


@pytest.mark.parametrize(
    ("start", "more", "message"),
    [
        (stacks("AC"), {}, "start: bodies.B: is in only one"),
        (stacks("A") | {"B": {"box": [2, 0.5], "position": [4, 0.25]}}, {}, "another shape"),
        (stacks("A") | {"B": [3, 2]}, {}, "the start cannot stand"),
        (stacks("A") | {"B": {"box": [1, 0.5], "position": [3, 0.25], "velocity": [1, 0]}}, {}, "at rest"),
        (stacks("BA"), {"hands": 3}, "hands: must be"),
        (stacks("BA"), {"caution": -1}, "caution: must not be negative"),
    ],
)
def test_bad_input_is_refused(start, more, message):
    with pytest.raises(simmel.SimmelError, match=message):
        towers.build(scene(stacks("AB")), scene(start), **more)


def test_the_command_line(tmp_path):
    for name, order in (("start", "AB"), ("target", "BA")):
        simmel.save(scene(stacks(order)), tmp_path / f"{name}.toml")
    line = ["build", str(tmp_path / "target.toml"), "--start", str(tmp_path / "start.toml"), "--json"]
    assert json.loads(CliRunner().invoke(app, line).stdout)["order"] == list("BABA")


def test_too_many_blocks_are_refused():
    with pytest.raises(simmel.SimmelError, match="up to 30 blocks"):
        towers.build(scene(stacks([f"b{i}" for i in range(31)])))

"""Placing tools: where they may go, many at once, and under every query."""

import json
import tomllib

import numpy as np
import pytest
import shapely
from typer.testing import CliRunner

import simmel
from benchmarks.pymunk_levels import play
from simmel import tools
from simmel.cli.app import app
from simmel.examples import example_path
from tests.tools.levels import ledge

WIN = ["obj1", 185, 260]


@pytest.fixture(scope="module")
def level():
    return simmel.load(ledge())


def scattered(count, low=-20, high=620, seed=0):
    points = np.random.default_rng(seed).uniform(low, high, (count, 2)).tolist()
    return [[f"obj{1 + index % 2}", *point] for index, point in enumerate(points)]


def test_legality_is_as_shapely_finds_it(level):
    content, rows = ledge(), scattered(600)
    objects = content["world"]["objects"]
    barred = [shapely.Polygon(thing["vertices"]) for thing in objects.values() if "vertices" in thing]
    barred += [shapely.box(285, 0, 425, 90), shapely.Point(200, 165).buffer(15, 256), shapely.box(400, 400, 600, 600)]
    expected = [
        0 < x < 600
        and 0 < y < 600
        and all(shapely.Polygon(np.add(part, (x, y))).disjoint(barred).all() for part in content["tools"][tool])
        for tool, x, y in rows
    ]
    found = tools.try_placements(level, rows)
    assert found["legal"].tolist() == expected and 200 < sum(expected) < 500
    assert found["miss"].isna().tolist() == [not legal for legal in expected]


def test_a_batch_gives_what_predict_gives_one_by_one(level):
    rows = scattered(40, (150, 220), (215, 500))
    found = tools.try_placements(level, rows, miss="Ball.x")
    alone = [simmel.predict(level, "Ball.x", do={"place": row}).to_dict()["mean"] for row in rows]
    assert found["miss"].tolist() == pytest.approx(alone, abs=1e-4) and 0 < found["win"].sum() < 40
    assert (
        tools.try_placements(level, rows[::-1], miss="Ball.x", workers=2)["miss"].tolist()[::-1]
        == found["miss"].tolist()
    )


def test_wins_are_as_in_pymunk(level):
    rows = scattered(100, (150, 220), (215, 500), seed=1)
    theirs = np.array([play(ledge(), *row) for row in rows])
    assert 10 < theirs.sum() < 90 and (tools.try_placements(level, rows)["win"] == theirs).mean() >= 0.9


@pytest.mark.parametrize(
    ("place", "message"),
    [
        (["obj3", 1, 1], "place: unknown tool 'obj3'"),
        (["obj1", 200, 190], "illegal: it overlaps Ball"),
        (["obj1", 350, 60], "overlaps the inside of Cup"),
        (["obj1", 500, 500], "overlaps the barred region Sky"),
        (["obj1", 300, 600], "not within the area"),
        (["obj1", 300], "must be a tool and where it goes"),
        (["obj1", 300, float("nan")], "must be finite"),
        (7, "must be a tool and where it goes"),
        (simmel.Intervention({"place": WIN}, time=1), "only at the start"),
    ],
)
def test_bad_placements_say_why(level, place, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.predict(level, do=place if isinstance(place, simmel.Intervention) else {"place": place})


def test_every_query_takes_a_placement(level):
    assert simmel.counterfactual(level, see={"win": False}, do={"place": WIN}).probability == 1
    assert simmel.predict(level, do={"place": WIN}, remove="Ledge").probability == 0
    scene = tools.placed(level, *WIN)
    assert simmel.explain(scene, samples=16)["PLACED"]["whether"] == 1
    assert simmel.counterfactual(scene, do={"place": ["obj2", 500, 300]}).probability == 0
    assert simmel.predict(level, "present(PLACED) or touched(PLACED, Ball)").probability == 0
    assert simmel.predict(level, "PLACED.mass", do={"place": WIN, "obj1.density": 2}).to_dict()[
        "mean"
    ] == pytest.approx(1600)


def test_plan_places_a_tool_by_default(level):
    assert simmel.predict(level, do=simmel.plan(level, candidates=256).action).probability == 1


def test_plan_shares_noise_between_placements_as_predict_does():
    noisy = simmel.load(tomllib.loads(example_path("moat").read_text()) | {"noise": {"collision_direction": 30}})
    actions = {str(x): {"place": ["crate", x, 100]} for x in (270, 280, 290)}
    tried = simmel.plan(noisy, actions, "ball.x > 540", samples=48).tried
    alone = {name: simmel.predict(noisy, "ball.x > 540", do=do, samples=48).probability for name, do in actions.items()}
    assert {own.action.label: own.expected_loss for own in tried} == pytest.approx(alone)
    assert 0 < min(alone.values()) < 1


@pytest.mark.parametrize("text", ["obj1,185,260", '["obj1", 185, 260]', "[obj1,185,260]"])
def test_the_command_line_places_a_tool(text, tmp_path):
    (path := tmp_path / "level.json").write_text(json.dumps(ledge()))
    result = CliRunner().invoke(app, ["predict", str(path), "--do", f"place={text}", "--json"])
    assert json.loads(result.stdout)["distribution"]["true"] == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"area": None}, "area: says where tools may go"),
        ({"area": [[9, 9], [0, 0]]}, "area: must be the lower left corner"),
        ({"tools": {"rod": {"box": [1, 1], "position": [0, 0]}}}, "tools.rod: a tool has no position"),
        ({"tools": {"bow": {"polygon": [[0, 0], [1, 1], [1, 0], [0, 1]]}}}, "tools.bow: polygon: is self-crossing"),
        ({"tools": {"ball": {"circle": 1}}}, "already used under bodies"),
        ({"material": {"damping": 1}}, "has damping"),
        ({"place": ["crate", 40, 250]}, "is illegal"),
    ],
)
def test_mistakes_in_a_puzzle_are_refused(change, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.load(tomllib.loads(example_path("moat").read_text()) | change)

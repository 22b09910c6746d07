"""The level format: its objects, its win conditions, and its mistakes."""

import math

import pytest

import simmel
from simmel import tools
from tests.tools.levels import ball, box, goal, ledge, level, poly


def wins(content, place=None):
    return simmel.predict(simmel.load(content), do={"place": place} if place else None).probability == 1


def as_text(value):
    if isinstance(value, dict):
        return {key: as_text(entry) for key, entry in value.items()}
    return list(map(as_text, value)) if isinstance(value, list) else str(value)


def test_numbers_may_be_text():
    one, other = (simmel.simulate(simmel.load(c), {"place": ["obj1", 185, 300]}) for c in (ledge(), as_text(ledge())))
    assert one.to_dict() == other.to_dict()


@pytest.mark.parametrize("elasticity", [0.8, 1.1])
def test_materials_multiply(elasticity):
    objects = {
        "Ball": ball(300, 316, elasticity=elasticity),
        "Goal": goal(0, 0, 9, 9),
        "_Floor": poly(0, -50, 600, 1, elasticity=0.9),
    }
    clip = simmel.simulate(simmel.load(level(objects, {"type": "AnyInGoal", "goal": "Goal", "duration": 1})))
    speeds = clip.velocities[:, 0, 1]
    assert speeds.max() / -speeds.min() == pytest.approx(0.9 * elasticity, abs=0.005)


def test_compounds_and_segments_have_their_mass():
    objects = {
        "Cross": {"type": "Compound", "density": 2, "polys": [box(100, 110, 130, 120), box(110, 100, 120, 130)]},
        "Rod": {"type": "Segment", "density": 1, "p1": [300, 100], "p2": [330, 140], "width": 10},
        "Goal": goal(0, 0, 9, 9),
    }
    scene = simmel.load(level(objects, {"type": "AnyInGoal", "goal": "Goal", "duration": 1}))
    ends = [simmel.predict(scene, text).to_dict()["mean"] for text in ("Cross.mass", "Rod.mass", "Rod.y")]
    assert ends == pytest.approx([1200, 500 + 25 * math.pi, 6], rel=0.03)


@pytest.mark.parametrize(("duration", "expected"), [(1.8, True), (1.85, False)])
def test_a_stay_is_timed_by_the_games_clock(duration, expected):
    """Any part will do, so the ball is in for (70 + 30) / 50 s of physics, which is 1.82 s on the clock."""
    objects = {"Ball": ball(100, 300, velocity=[50, 0], elasticity=0), "Goal": goal(200, 200, 270, 400)}
    condition = {"type": "SpecificInGoal", "goal": "Goal", "obj": "Ball", "duration": duration}
    assert wins(level(objects, condition, gravity=0)) == expected


@pytest.mark.parametrize(("kind", "second", "expected"), [("Many", 40, True), ("Many", 20, False), ("Any", 40, False)])
def test_listed_objects_can_take_turns_in_the_goal(kind, second, expected):
    """Each is in for 2 s. The second comes in 1.8 s after the first, or else 2.2 s."""
    balls = {n: ball(x, y, velocity=[50, 0], elasticity=0) for n, x, y in (("A", 130, 250), ("B", second, 350))}
    condition = {
        "type": f"{kind}InGoal",
        "goal": "Goal",
        "duration": 3,
        **({"objlist": ["A", "B"]} if kind == "Many" else {}),
    }
    assert wins(level(balls | {"Goal": goal(200, 200, 270, 400)}, condition, gravity=0)) == expected


@pytest.mark.parametrize(
    ("condition", "alone", "with_tool"),
    [
        ({"type": "AnyInGoal", "goal": "Pit", "exclusions": []}, True, True),
        ({"type": "AnyInGoal", "goal": "Pit", "exclusions": ["Ball"]}, False, True),
        ({"type": "AnyInGoal", "goal": "Pit", "exclusions": ["Ball", "PLACED"]}, False, False),
        ({"type": "AnyTouch", "goal": "Pad"}, False, True),
        ({"type": "SpecificTouch", "goal": "Pad", "obj": "PLACED"}, False, True),
        ({"type": "SpecificTouch", "goal": "Ball", "obj": "_Floor"}, True, True),
        ({"type": "SpecificTouch", "goal": "Pad", "obj": "Ball"}, False, False),
        ({"type": "SpecificTouch", "goal": "Post", "obj": "Ball"}, False, False),
        ({"type": "SpecificTouch", "goal": "Post", "obj": "Ball", "duration": 0}, True, True),
    ],
)
def test_win_conditions(condition, alone, with_tool):
    """The ball glances off the post and stays in the pit. The tool lands on the pad, which is in the pit too."""
    objects = {
        "Ball": ball(110, 300),
        "Post": poly(50, 200, 100, 210),
        "Pad": poly(450, 0, 599, 20),
        "Pit": goal(0, 0, 600, 40),
    }
    objects |= {"Shelf": poly(0, 400, 60, 410), "Idle": ball(30, 425), "Fence": poly(300, 0, 310, 300)}
    content = level(objects, {"duration": 1} | condition)
    assert (wins(content), wins(content, ["obj2", 520, 120])) == (alone, with_tool)


def test_a_movable_cup_carries_its_goal_along():
    cup = {"type": "Container", "density": 1, "points": [[250, 400], [250, 300], [350, 300], [350, 400]], "width": 8}
    condition = {"type": "SpecificInGoal", "goal": "Cup", "obj": "Ball", "duration": 15}
    assert wins(level({"Cup": cup, "Ball": ball(300, 450)}, condition))
    assert not wins(level({"Cup": cup, "Ball": ball(200, 450)}, condition))


def test_keys_without_physical_meaning_change_nothing():
    world = (content := ledge())["world"]
    for table in (content, world, world["defaults"], world["gcond"], world["blocks"]["Sky"], world["objects"]["Cup"]):
        table |= {"name": "n", "description": "d", "id": 3, "innerColor": None, "outerColor": "red", "sprite": "a.png"}
    content["sucText"] = world["constraints"] = None
    one, other = (simmel.simulate(simmel.load(own), {"place": ["obj1", 185, 300]}) for own in (ledge(), content))
    assert one.trajectory.equals(other.trajectory)


def test_the_tool_may_be_all_that_moves():
    content = level({"Goal": goal(200, 0, 400, 50)}, {"type": "AnyInGoal", "goal": "Goal", "duration": 1})
    assert [wins(content, place) for place in (None, ["obj1", 300, 200], ["obj1", 100, 200])] == [False, True, False]
    assert simmel.counterfactual(simmel.load(content), do={"place": ["obj1", 300, 200]}).probability == 1
    assert simmel.simulate(simmel.load(content)).trajectory.empty and simmel.predict(simmel.load(content)).figure().axes
    assert tools.solve(simmel.load(content)).solved and tools.ssup(simmel.load(content), 2, workers=1).solved == 1


def test_awkward_names_and_colours_load():
    objects = {
        "red ball": ball(300, 100, color=[255, 0, 0, 255], name="x"),
        "win": goal(0, 0, 600, 9),
        "2": poly(0, 0, 5, 5, color=None),
    }
    assert wins(level(objects, {"type": "SpecificInGoal", "goal": "win", "obj": "red ball", "duration": 1}))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("objects", "Ball", "type"), "Bal", "objects.Ball: type: unknown type 'Bal'; did you mean 'Ball'"),
        (("objects", "Ball", "radius"), None, "Ball: radius: is required"),
        (("objects", "Ball", "radius"), -1, "Ball.radius: must be greater than 0"),
        (("objects", "Ball", "fricton"), 1, "did you mean 'friction'"),
        (("objects", "Ball", "mass"), 1, "unknown key 'mass'"),
        (("gcond", "goal"), "Ledge", "gcond: goal: unknown goal or container 'Ledge'"),
        (("gcond", "obj"), "Bal", "did you mean 'Ball'"),
        (("gcond", "type"), "Win", "unknown type 'Win'"),
        (("constraints", "pin"), {}, "world.constraints"),
    ],
)
def test_mistakes_name_their_field(path, value, message):
    table = (content := ledge())["world"]
    for key in path[:-1]:
        table = table[key]
    table[path[-1]] = value
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.load(content)

"""The shipped scenes with priors show the patterns that the literature reports."""

import tomllib

import pytest

import simmel
from simmel.examples import example_path


def heavier(first, second, ratio, elasticity):
    """The chance that A is judged heavier, from the true velocities of a collision."""
    centre, closing = (ratio * first + second) / (ratio + 1), elasticity * (first - second) / (ratio + 1)
    see = {"A.vx@0.5": first, "B.vx@0.5": second, "A.vx@1.5": centre - closing, "B.vx@1.5": centre + ratio * closing}
    return simmel.predict(simmel.example("mass-from-collision"), see=see, samples=60_000).probability


def test_the_heavier_ball_is_picked_more_often_when_the_collision_is_elastic():
    bouncy, dull = ((heavier(4, 0, 1.5, e) + 1 - heavier(4, 0, 1 / 1.5, e)) / 2 for e in (0.9, 0.1))
    assert bouncy > dull + 0.1 > 0.6


def test_of_two_equal_balls_the_one_that_was_moving_seems_heavier():
    assert heavier(4, 0, 1, 0.3) > 0.6 and heavier(0, -4, 1, 0.3) < 0.4
    assert heavier(2, -2, 1, 0.3) == pytest.approx(0.5, abs=0.07)


def test_a_launched_ball_may_be_slower_than_its_launcher_but_not_faster():
    answers = simmel.predict(simmel.example("launching"), see={"A.vx": 0, "B.vx": [3, 5]})
    slower, faster = answers[True]
    assert slower > 0.6 and faster < 0.15


def test_each_tower_adds_to_the_belief_that_red_is_heavier():
    content = tomllib.loads(example_path("heavier-colour").read_text(encoding="utf-8"))
    scenes = [simmel.load(content | {"earlier": content["earlier"][:count]}) for count in range(3)]
    none, one, two = (simmel.infer(scene)["ratio"][3.0] for scene in scenes)
    assert none == pytest.approx(0.5, abs=0.05) and none + 0.1 < one < two - 0.03
    assert simmel.predict(scenes[2]).probability > simmel.predict(scenes[0]).probability + 0.2


def test_a_glimpse_tells_where_a_ball_will_come_out_and_a_later_one_where_it_came_from():
    scene = simmel.example("occluded-ball")
    for heading, upper in ((25, True), (-25, False)):
        path = simmel.simulate(scene, do={"ball.heading": heading, "ball.y": 150}).trajectory
        track = path[["time", "body", "x", "y"]].iloc[::6]
        assert simmel.predict(scene, see={"track": track[track.time < 0.7]})[upper] > 0.75
        low, high = simmel.infer(scene, see={"track": track[track.time > 1]})["ball.y"].credible_interval
        assert low < 150 < high < low + 150


def test_sight_and_sound_each_leave_two_holes_and_together_one():
    sight, sound = {"ball.x": 300}, {"heard(ball)": "0.93 2.1"}
    seen, heard, both = (
        simmel.infer(simmel.example("plinko"), see=see)["hole"] for see in (sight, sound, sight | sound)
    )
    assert min(seen[1], seen[2]) > 0.3 and min(heard[1], heard[3]) > 0.3
    assert both[1] > 0.98

"""Actions that share the lanes must come out as they do one at a time."""

import numpy as np
import pytest

import simmel
from simmel import Space
from simmel.core.errors import IllegalError


def table(**more):
    content = simmel.example("trick-shot").stage.content
    bodies = content["bodies"] | {"other": {"circle": 25, "position": [250, "level"]}}
    return simmel.load(
        content | {"bodies": bodies, "parameters": {"level": 230}, "noise": {"heading": 3, "position": 1}} | more
    )


def heap():
    return simmel.load(simmel.example("tower").stage.content | {"step": 0.005, "duration": 0.3})


CASES = {
    "an aim": (table(), Space({"ball.heading": (-80, 80), "ball.speed": (0, 300)}), "ball.y"),
    "a place": (table(), Space({"x": (200, 450), "y": (0, 400)}, do={"ball.position": ["x", "y"]}), "ball.x"),
    "a parameter": (table(), Space({"level": (0, 300)}), "other.x + level"),
    "a size and a mass": (table(), Space({"other.radius": (5, 160), "ball.mass": (100, 5000)}), "ball.x"),
    "a fixed body": (table(), Space({"screen.x": (150, 330), "screen.angle": (0, 90)}), "touched(ball, screen)"),
    "a material": (table(), Space({"material.restitution": (0, 1)}, remove="screen"), "other.vx"),
    "an unsteady hand": (table(), Space({"ball.vy": (-50, 50)}, noise={"ball.vy": 20}), "ball.y"),
    "two families": (table(), Space({"ball.vy": (-50, 50)}, {"other.fixed": [True, False]}), "ball.x"),
    "no noise": (table(noise={}), Space({"ball.heading": (30, 70)}), "potted"),
    "a later push": (table(), Space({"ball.vy": (-200, 200)}, time=0.5, noise={"ball.vy": 20}), "ball.y"),
    "a later place": (table(noise={}), Space({"x": (0, 99)}, do={"other.position": ["x", 60]}, time=1), "other.x"),
    "a later kick": (heap(), Space({"v": (-2, 2)}, do={"b6.velocity": ["v", 1]}, time=0.1), "b6.x + 9"),
    "a block": (heap(), Space({"b6.x": (0, 1.5), "b6.y": (3, 4)}), "b6.y"),
}


@pytest.mark.parametrize(("scene", "space", "target"), CASES.values(), ids=CASES)
def test_a_batch_agrees_with_single_runs(scene, space, target):
    shares = np.random.default_rng(0).random((24, len(space.dimensions)))
    points = [
        [int(s * len(d.options)) if d.options else s for s, d in zip(row, space.dimensions, strict=True)]
        for row in shares.tolist()
    ]
    actions = [space.intervention(space.values(point)) for point in points]
    batch, alone = scene.forecast_many(target, actions), {}
    for index, action in enumerate(actions):
        try:
            alone[index] = scene.forecast(target, {}, action).sample(3, range(5, 10)).values
        except IllegalError as error:
            assert batch.illegal[index] == str(error)
    assert len(alone) + len(batch.illegal) == len(actions)
    together = batch.run(np.array(list(alone))[::-1], 3, range(5, 10))[::-1].astype(float)
    assert np.isclose(together, list(alone.values()), rtol=2e-3).mean() > 0.97  # single runs may use single precision


def test_priors_are_drawn_alike_for_every_action():
    scene = table(priors={"ball.vy": {"normal": [0, 30]}}, noise={}, duration=0.2)
    batch = scene.forecast_many("ball.y", [simmel.Intervention({"ball.y": 100 + step}) for step in range(8)])
    ends = batch.run(np.arange(8), 0, range(400))
    assert np.diff(ends, axis=0) == pytest.approx(1) and ends[0].std() == pytest.approx(6, rel=0.15)


@pytest.mark.parametrize("space", [Space({"ball.mass": (1, 9)}, time=1), Space({"duration": (1, 3)})])
def test_what_has_no_shortcut_is_run_singly(space):
    answer = simmel.plan(table(noise={}), space, "ball.y", search="enumeration", candidates=10)
    for own in answer.tried:
        assert own.expected_loss == simmel.predict(table(noise={}), "ball.y", do=own.action.intervention).mean


def test_a_later_action_may_use_the_room_that_a_body_had_at_the_start():
    scene = table(noise={})
    x, y = scene.stage.content["bodies"]["ball"]["position"]
    actions = [
        simmel.Intervention({"other.position": [x, y + step], "other.velocity": [0, 0]}, time=1) for step in range(8)
    ]
    assert simmel.plan(scene, actions, "-other.y").expected_loss == pytest.approx(-y - 7)


def test_workers_change_no_search():
    one, many = (simmel.plan(table(), samples=200, workers=workers).to_dict() for workers in (1, 3))
    assert one == many

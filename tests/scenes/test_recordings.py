import itertools

import numpy as np
import pandas as pd
import pymunk
import pytest

import simmel
from tests.scenes.building import ball, chain, content, wall

GATE = {"noise": {"heading": 6}, "target": "E.x > 330 and abs(E.y - 100) < 120"}
CLIPS = {
    "chain": chain(),
    "bank shot": content(
        {"A": ball(3, 97, 143, -41), "E": ball(121, 81, 31, -13), "Z": ball(-90, 50, 7, -61)}
        | {"floor": wall(0, -10, 2000, 20)},
        **GATE,
    ),
    "teleport": content(
        {"A": ball(0, 400, 157, 3), "E": ball(215, 100, 0, 0), "Z": ball(-90, 50, 7, -61)},
        teleports={"hole": {"circle": 15, "position": [150, 400], "exit": [100, 97]}},
        **GATE,
    ),
}


def filmed(description, rate=30):
    """Frames at a camera's rate, with contacts falling between them."""
    return simmel.simulate(simmel.load(description | {"step": 1 / rate})).trajectory


FORMS = {
    "whole": lambda clip, _: {"recording": clip.trajectory, "events": clip.events},
    "no events": lambda clip, _: {"recording": clip.trajectory},
    "positions": lambda clip, _: {"recording": clip.trajectory[["time", "body", "x", "y"]]},
    "30 a second": lambda _, description: {"recording": filmed(description).round({"time": 3})},
    "pixels": lambda _, description: {
        "recording": filmed(description)[["time", "body", "x", "y"]].round({"x": 0, "y": 0})
    },
}


def aspects(model):
    return pd.DataFrame(simmel.explain(model, samples=4000).causes).drop("score").stack().to_dict()


@pytest.mark.parametrize(("name", "form"), list(itertools.product(CLIPS, FORMS)))
def test_a_clips_own_recording_gives_the_same_explanation(name, form):
    model = simmel.load(CLIPS[name])
    clip = simmel.simulate(model)
    recorded = simmel.load(CLIPS[name] | FORMS[form](clip, CLIPS[name]))
    replay = simmel.simulate(recorded)
    assert replay.event_pairs.tolist() == clip.event_pairs.tolist()
    assert replay.event_times == pytest.approx(clip.event_times, abs=1 / 30)
    assert aspects(recorded) == pytest.approx(aspects(model), abs=0.05)
    assert simmel.explain(recorded)["Z"]["score"] == 0


@pytest.mark.parametrize("rate", [30, 60, 240])
def test_rounding_to_pixels_hides_no_contact(rate):
    for speed in range(101, 330, 19):
        description = content({"A": ball(0.4, vx=speed), "B": ball(100.4), "E": ball(200.6)})
        pixels = filmed(description, rate)[["time", "body", "x", "y"]].round({"x": 0, "y": 0})
        clip = simmel.simulate(simmel.load(description | {"recording": pixels}))
        assert clip.event_times == pytest.approx([80 / speed, 160.2 / speed], abs=1 / 30)


def test_the_recording_is_what_happened_even_if_physics_disagrees():
    stuck = filmed(chain(material={"friction": 0, "restitution": 0}))
    model = simmel.load(chain(recording=stuck))
    end = stuck.query("body == 'E'")["x"].iloc[-1]
    assert end < 300 and simmel.explain(model).outcome == "false"
    assert simmel.counterfactual(model, "E.x", see={"through": False}, remove="Z").mean == pytest.approx(end)
    assert simmel.counterfactual(model, "E.x", remove="B").mean == pytest.approx(200)
    with pytest.raises(simmel.SimmelError, match="contradicts the actual clip"):
        simmel.explain(model, see={"through": True})


def test_a_recorded_miss_stays_a_miss():
    wide = simmel.simulate(simmel.load(chain()), do={"B.vy": 40}).trajectory
    model = simmel.load(chain(recording=wide))
    assert simmel.counterfactual(model, "touched(A, B) or through", remove="Z").probability == 0
    assert simmel.explain(model)["B"]["score"] == 0


def test_a_recording_from_pymunk():
    description, space, bodies, rows = CLIPS["bank shot"], pymunk.Space(), {}, []
    shapes = [pymunk.Segment(space.static_body, (-1000, -10), (1000, -10), 10)]
    for name in "AEZ":
        bodies[name] = body = pymunk.Body(1, 50)
        body.position, body.velocity = (description["bodies"][name][key] for key in ("position", "velocity"))
        shapes.append(pymunk.Circle(body, 10))
    for shape in shapes:
        shape.elasticity = 1
    space.add(*bodies.values(), *shapes)
    for frame in range(241):
        rows += [{"time": frame / 60, "body": n, "x": b.position.x, "y": b.position.y} for n, b in bodies.items()]
        for _ in range(5):
            space.step(1 / 300)
    model = simmel.load(description | {"recording": rows})
    assert simmel.simulate(model).positions[-1].ravel() == pytest.approx([row[k] for row in rows[-3:] for k in "xy"])
    assert aspects(model) == pytest.approx(aspects(simmel.load(description)), abs=0.05)


FILM = filmed(chain())


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        (FILM.query("body != 'Z'"), "has 0 for Z"),
        (FILM.query("time < 2"), "runs from 0 s to 1.9"),
        (FILM.assign(time=FILM["time"] * 1000), "seconds"),
        (FILM.assign(time=FILM["time"] * 30), "seconds"),
        (FILM.assign(y=600 - FILM["y"]), "far from its position"),
        (FILM.assign(vx=FILM["vx"] / 30), "per second"),
        (FILM.assign(x=FILM["x"].where(FILM.index != 9, np.nan)), "row 9: x"),
        (pd.concat([FILM, FILM]), "twice"),
        (FILM.drop(columns="vy"), "vx and vy"),
        (FILM.replace("Z", "Y"), "unknown body 'Y'"),
        ("absent.csv", "absent.csv: cannot read"),
        ([1, [2]], "list of rows"),
        (5, "a file's name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_recordings(recording, message):
    with pytest.raises(simmel.SimmelError, match=f"recording: .*{message}"):
        simmel.load(chain(recording=recording))


@pytest.mark.parametrize("events", [None, []], ids=["worked out", "none listed"])
def test_a_recorded_ball_stays_out_of_what_lies_behind_a_thin_wall(events):
    behind = {"behind": {"box": [50, 100], "position": [136, 0]}}
    description = content({"A": ball(0, vx=130), "thin": wall(110, 0, 1, 100)}, regions=behind)
    model = simmel.load(description | {"recording": filmed(description, 60), "events": events, "step": 0.5})
    assert simmel.counterfactual(model, "entered(A, behind)").probability == 0
    assert not simmel.process.anticipate(model, "entered(A, behind)", every=0.5)["entered(A, behind)"].any()


def blocks(dimension):
    """A slides into B, which carries C. Z slides by itself."""

    def block(x, height=0.5, speed=0):
        position, velocity = ([x, height], [speed, 0]) if dimension == 2 else ([x, 0, height], [speed, 0, 0])
        return {"box": [1] * dimension, "position": position, "velocity": velocity}

    floor = {"box": [*[60] * (dimension - 1), 1], "position": block(0, -0.5)["position"], "fixed": True}
    bodies = {"A": block(0, speed=4), "B": block(3), "C": block(3, 1.5), "Z": block(-9, speed=-2), "floor": floor}
    return content(bodies, duration=2, gravity=[0, 0, -10][-dimension:], material={"friction": 0.1})


@pytest.mark.parametrize("dimension", [2, 3])
def test_blocks_follow_a_recording_until_the_intervention_reaches_them(dimension):
    """The film is of a smoother floor than the scene's, so it tells who is still on it."""
    film = simmel.simulate(simmel.load(blocks(dimension) | {"material": {"friction": 0.05}}), frames=41).trajectory
    model, ends = simmel.load(blocks(dimension) | {"recording": film}), film.groupby("body")["x"].last()

    def end(body, **intervention):
        return simmel.counterfactual(model, f"{body}.x", do=simmel.Intervention(**intervention)).mean

    assert [end(body) for body in ends.index] == pytest.approx(ends.tolist(), abs=1e-3)
    assert ends["Z"] == pytest.approx(-9 - 2 * 2 + 0.5 * 2**2 / 2, abs=0.02)
    assert end("Z", remove="A") == pytest.approx(ends["Z"], abs=1e-3)
    assert [end("B", remove="A"), end("C", remove="A")] == pytest.approx([3, 3], abs=0.01)
    last = film.query("body == 'A' and x < 2").iloc[-1]  # the frame before it meets B, from which it is on its own
    left = 2 - last["time"]
    assert end("A", remove=["B", "C"]) == pytest.approx(last["x"] + last["vx"] * left - left**2 / 2, abs=0.01)
    assert end("Z", remove="A", time=1) == pytest.approx(ends["Z"], abs=1e-3)
    assert end("Z", do={"A.vx": -12}) < ends["Z"] - 1  # a contact that the film lacks frees Z too


def test_jitter_in_the_tracking_does_not_set_a_resting_block_going():
    scene = blocks(2) | {"material": {"friction": 0}}
    film = simmel.simulate(simmel.load(scene), frames=41).trajectory[["time", "body", "x", "y", "angle"]]
    films = [film.assign(x=film["x"] + np.random.default_rng(seed).normal(0, 0.02, len(film))) for seed in range(5)]
    ends = [simmel.counterfactual(simmel.load(scene | {"recording": own}), "B.x", remove="A").mean for own in films]
    assert np.median(np.abs(np.subtract(ends, 3))) < 0.2  # two frames alone would give about 0.6


def test_a_recording_of_blocks_needs_their_angles():
    film = simmel.simulate(simmel.load(blocks(2)), frames=21).trajectory
    with pytest.raises(simmel.SimmelError, match="A is not round, so it needs the column angle"):
        simmel.load(blocks(2) | {"recording": film.drop(columns=["angle", "spin"])})
    model = simmel.load(blocks(2) | {"recording": film[["time", "body", "x", "y", "angle"]]})
    why = simmel.explain(model, "B.x > 3.3", candidates=["A", "Z"], alternatives=["A", "Z"], samples=16)
    assert (why["A"]["whether"], why["Z"]["score"]) == (1, 0)

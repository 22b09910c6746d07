import json

import numpy as np
import pytest

import simmel
from tests.scenes.building import chain

CHAIN = simmel.load(chain(regions={"line": {"box": [20, 100], "position": [320, 0]}}))


def test_arrays_and_frames_tell_one_story():
    clip = simmel.simulate(CHAIN)
    assert clip.bodies == ["B", "A", "E", "Z"] and clip.times[[0, -1]].tolist() == [0, 4]
    assert clip.positions[:, 2, 0] == pytest.approx(200 + 100 * np.maximum(clip.times - 1.6, 0))
    assert clip.velocities[-1, :, 0] == pytest.approx([0, 0, 100, 10])
    assert clip.trajectory.query("body == 'E'")[["x", "y"]].to_numpy().tolist() == clip.positions[:, 2].tolist()
    assert clip.event_pairs.tolist() == [["A", "B"], ["A", "E"], ["E", "line"]]
    assert clip.events["time"].tolist() == clip.event_times.tolist() == pytest.approx([0.8, 1.6, 2.6])
    assert clip.events["kind"].tolist() == ["contact", "contact", "region"]
    assert json.loads(json.dumps(clip.to_dict()))["final"]["E"]["x"] == pytest.approx(440)


def test_a_removed_body_leaves_the_clip():
    clip = simmel.simulate(CHAIN, simmel.Intervention(remove="B", time=0.5))
    assert clip.trajectory.query("body == 'B'")["time"].max() == pytest.approx(0.5, abs=2 * clip.times[1])
    assert np.isnan(clip.positions[-1, 0]).all() and clip.events.empty and "B at" not in str(clip)


def test_frames_are_limited_but_keep_both_ends():
    times = simmel.simulate(CHAIN, frames=8).times
    assert len(times) <= 8 and times[[0, -1]].tolist() == [0, 4]


def test_a_noisy_clip_is_the_first_sample_of_predict():
    ends = [simmel.simulate(CHAIN, noise=True, seed=seed).positions[-1, 3, 1] for seed in (1, 2)]
    assert ends == pytest.approx([simmel.predict(CHAIN, "Z.y", samples=1, seed=seed).mean for seed in (1, 2)])
    assert ends[0] != ends[1]


@pytest.mark.parametrize("solver", ["exact", "stepped"])
def test_stays_in_regions_and_lasting_contacts_have_their_ends(solver):
    ball = {"circle": 0.5, "position": [0, 0.5], "velocity": [1, 0]}
    floor = {"box": [40, 1], "position": [0, -0.5], "fixed": True}
    regions = {
        name: {"box": [1, 1], "position": [x, 0.5], "by": "centre"} for name, x in {"a": 0, "b": 1.5, "c": 3}.items()
    }
    content = {"kind": "scene", "duration": 3, "gravity": [0, -10], "solver": solver, "material": {"friction": 0}}
    scene = simmel.load(content | {"bodies": {"ball": ball, "floor": floor}, "regions": regions})
    events = simmel.simulate(scene, frames=2).events.sort_values("second")
    assert events[["time", "until"]].to_numpy() == pytest.approx(
        np.array([[0, 0.5], [1, 2], [2.5, 3], [0, 3]]), abs=0.02
    )
    assert events["until"].iloc[-1] == 3
    cut_short = simmel.simulate(scene, simmel.Intervention(remove="ball", time=1.5)).events
    assert cut_short.query("second == 'b'")["until"].tolist() == [1.5]

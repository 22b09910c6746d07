"""Rendered files, decoded again and measured in pixels."""

import itertools
import json
import sys

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy.ndimage import binary_erosion
from typer.testing import CliRunner

import simmel
from simmel import SimmelError
from simmel.cli.app import app
from simmel.views.scenes.cameras import LIGHT, VIEW

SIZE = (200, 100)


def lane(**more):
    """A red ball comes into view at 0.2 s, meets a wall at 1.51 s with its centre at x = 141, and goes back."""
    bodies = {
        "ball": {"circle": 10, "position": [-10, 50], "velocity": [100, 0], "color": "#ff0000"},
        "wall": {"box": [10, 100], "position": [156, 50], "fixed": True},
    }
    content = {"kind": "scene", "duration": 2, "gravity": [0, 0], "view": [[0, 0], SIZE], "step": 0.05}
    return simmel.load(content | {"material": {"restitution": 1, "friction": 0}, "bodies": bodies} | more)


def redness(picture):
    red, green, _ = np.moveaxis(np.asarray(picture.convert("RGB"), float), 2, 0)
    return (red - green) / 255


def centre(picture):
    weights = np.where((red := redness(picture)) > 0.3, red, 0).sum(axis=0)
    return (np.arange(len(weights)) + 0.5) @ weights / weights.sum()


def still(tmp_path, model, **more):
    (path,) = simmel.render(model, tmp_path / "still.png", **{"size": SIZE} | more)
    with Image.open(path) as picture:
        return picture.copy()


def test_an_mp4_plays_in_real_time_and_in_a_browser(tmp_path):
    simmel.render(lane(), tmp_path / "a.mp4", size=SIZE, fps=60)
    with av.open(tmp_path / "a.mp4") as file:
        (stream,) = file.streams
        frames = list(file.decode())
        assert (stream.codec_context.name, stream.pix_fmt, stream.width, stream.height) == ("h264", "yuv420p", *SIZE)
        assert (stream.average_rate, file.duration / av.time_base, len(frames)) == (60, 2, 120)
    for frame in frames[15:]:
        assert centre(frame.to_image()) == pytest.approx(141 - 100 * abs(frame.time - 1.51), abs=0.6)
    assert frames[60].to_image().getpixel((90, 50)) == pytest.approx((255, 0, 0), abs=6)
    content = (tmp_path / "a.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


def test_a_bounce_between_two_steps_touches_the_wall(tmp_path):
    assert centre(still(tmp_path, lane(), start=1.51)) == pytest.approx(141, abs=0.1)


def test_a_gif_keeps_time_and_the_colours_that_come_late(tmp_path):
    simmel.render(lane(), tmp_path / "a.gif", size=(201, 101), speed=0.5, end=1)
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.size == (201, 101)
        assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) == 2000
        assert redness(gif).max() > 0.95


@pytest.mark.parametrize("size", [(16, 16), (333, 777), (1920, 1080), (801, 599)])
def test_a_still_has_exactly_its_size(tmp_path, size):
    assert still(tmp_path, lane(), size=size).size == size


def test_a_string_goes_when_it_is_cut(tmp_path):
    bodies = {"ball": {"circle": 5, "position": [100, 20]}}
    scene = lane(bodies=bodies, joints={"string": {"bodies": ["ball"], "at": [100, 90], "until": 1}})
    before, after = (np.asarray(still(tmp_path, scene, start=time))[20:60] for time in (0.5, 1.5))
    assert np.ptp(before) > 0 == np.ptp(after)


def test_an_occluder_hides_a_ball_wholly(tmp_path):
    model = lane(regions={"screen": {"box": [40, 100], "position": [90, 50], "occludes": True}})
    assert redness(still(tmp_path, model, start=1)).max() < 0.01 < redness(still(tmp_path, model, start=0.5)).max()


@pytest.mark.parametrize("ghosts", [1, 5])
def test_a_ghost_goes_where_the_ball_would_have(tmp_path, ghosts):
    model = lane(noise={"heading": 1})
    red = redness(still(tmp_path, model, start=1.9, ghost=simmel.Intervention(remove="wall"), ghosts=ghosts))[50]
    assert red[102] > 0.95 and 0.2 < red[180] < 0.6 and red[130] == 0


def test_a_ghost_keeps_to_the_recording_until_it_is_freed(tmp_path):
    """The recorded ball is slower than the file's, and never reaches the wall."""
    rows = [{"time": time, "body": "ball", "x": 30 * time - 10, "y": 50} for time in np.linspace(0, 2, 41)]
    plain = still(tmp_path, lane(recording=rows), start=1.5)
    assert centre(plain) == pytest.approx(35, abs=0.5)
    assert still(tmp_path, lane(recording=rows), start=1.5, ghost=simmel.Intervention(remove="wall")) == plain


def test_a_wall_that_is_only_imagined_loose_has_a_ghost(tmp_path):
    post = {"circle": 10, "position": [50, 50], "fixed": True, "color": "#ff0000"}
    model = lane(bodies={"ball": {"circle": 10, "position": [0, 50], "velocity": [100, 0]}, "post": post})
    assert 0.2 < redness(still(tmp_path, model, start=1.3, ghost={"post.fixed": False}))[50, 150] < 0.6


@pytest.mark.parametrize("change", [{"remove": "wall"}, {"do": {"wall.x": 190}}])
def test_a_wall_stands_until_the_time_of_the_intervention(tmp_path, change):
    late = simmel.Intervention(**change, time=1.8)
    assert still(tmp_path, lane(), do=late, start=1.5) == still(tmp_path, lane(), start=1.5)
    assert still(tmp_path, lane(), do=late, start=1.9).getpixel((156, 50)) == (255, 255, 255)


def test_a_teleport_shows_its_exit_and_no_ball_on_the_way(tmp_path):
    model = lane(teleports={"portal": {"circle": 15, "position": [40, 50], "exit": [110, 20]}})
    assert np.asarray(still(tmp_path, model))[63:97, 93:127].min() < 255
    for time in np.linspace(0.2, 0.55, 8) + 0.02:
        assert not 52 < centre(still(tmp_path, model, start=time)) < 108


def test_a_folder_may_hold_its_experiment_and_another_manifest_is_kept(tmp_path):
    simmel.save(lane(), tmp_path / "lane.toml")
    for kind in ("experiment", "design"):
        (tmp_path / f"{kind}.toml").write_text(f'kind = "{kind}"')
    for _ in range(2):
        written = simmel.render(tmp_path, tmp_path, format="png", size=SIZE)
    assert [path.name for path in written] == ["lane.png", "manifest.json"]
    assert list(simmel.Experiment(tmp_path).items) == ["lane"]
    written[1].write_text('{"name": "my site"}')
    with pytest.raises(SimmelError, match="not from render"):
        simmel.render(tmp_path, tmp_path, format="png")
    with pytest.raises(SimmelError, match="lane: start and end"):
        simmel.render(tmp_path, tmp_path / "out", end=3)


def test_in_space_an_occluder_hides_only_what_is_behind_it(tmp_path):
    def seen(y):
        ball = {"sphere": 0.3, "position": [0, y, 0], "color": "#ff0000"}
        screen = {"box": [6, 0.1, 4], "position": [0, 0, 0], "occludes": True}
        content = {"kind": "scene", "duration": 0.1, "gravity": [0, 0, 0], "bodies": {"ball": ball}}
        return redness(still(tmp_path, simmel.load(content | {"regions": {"screen": screen}}))).max() > 0.3

    assert seen(-1) and not seen(1)


def test_a_liquid_is_drawn_where_it_has_flowed(tmp_path):
    tank = {"container": [[0, 1], [0, 0], [2, 0], [2, 1]], "thickness": 0.05, "fixed": True}
    water = {"box": [0.8, 0.5], "position": [0.45, 0.3], "color": "#ff0000"}
    content = {
        "kind": "scene",
        "duration": 0.6,
        "gravity": [0, -10],
        "view": [[0, 0], [2, 1]],
        "bodies": {"tank": tank},
    }
    scene = simmel.load(content | {"liquids": {"water": water}})
    for time, x in ((0, 0.45), (0.6, simmel.predict(scene, "water.x").mean)):
        assert centre(still(tmp_path, scene, start=time)) == pytest.approx(100 * x, abs=8)


def test_an_agent_walks_its_path(tmp_path):
    agent = simmel.load({"kind": "agent", "map": "A..S..B", "goals": ["A", "B"], "path": ["left", "left"]})
    blue = [-redness(still(tmp_path, agent, size=(700, 100), start=time)).sum(axis=0) for time in (0, 1.3)]
    assert [np.average(np.arange(700), weights=column.clip(5) - 5) for column in blue] == pytest.approx(
        [350, 158], abs=6
    )


def test_a_key_is_taken_a_door_opens_and_a_box_is_pushed(tmp_path):
    legend = {"k": {"type": "key"}, "D": {"type": "door"}, "X": {"type": "box"}}
    content = {"kind": "agent", "map": "SkD.X.\n####A#", "legend": legend, "goals": ["A"]}
    agent = simmel.load(content)
    first, last = (still(tmp_path, agent, size=(600, 200), start=0.4 * step) for step in (0, len(agent.replay().cells)))

    def tint(picture, x):
        """How far from white the middle of a cell in the top row is, a little below any name."""
        return 255 - picture.getpixel((round(60 + 96 * x), 73))[2]

    assert [tint(first, x) > 40 for x in (1, 2, 4, 5)] == [True, True, True, False]
    assert [tint(last, x) > 40 for x in (1, 2, 4, 5)] == [False, False, False, True]
    assert tint(last, 2) > tint(last, 1)


def test_a_second_agent_walks_too(tmp_path):
    other = {"start": "R", "goals": "G"}
    agent = simmel.load({"kind": "agent", "map": "R..G\nS..A", "goals": ["A"], "other": other, "beta": 50})
    for step, (x, _) in enumerate(agent.replay().other):
        picture = still(tmp_path, agent, size=(400, 200), start=0.4 * (step + 1))
        assert picture.getpixel((56 + 96 * x, 52)) == (0x6A, 0x3D, 0x9A)
    assert x > 0


def test_in_space_crossed_sticks_hide_each_other_and_cast_shadows_as_rays_say(tmp_path):
    """Each of three sticks lies over the next, so no order of drawing would do."""
    sticks = {
        color: {"box": [3, 0.3, 0.1], "position": [0.5 * np.sin(turn), -0.5 * np.cos(turn), 1], "color": color}
        | {"angle": [0, 12, np.degrees(turn)]}
        for color, turn in zip(("#ff0000", "#00ff00", "#0000ff"), np.radians([0, 120, 240]), strict=True)
    }
    bodies = dict(zip("ABC", sticks.values(), strict=True))
    bodies |= {"floor": {"box": [40, 40, 1], "position": [0, 0, -0.5], "fixed": True}}
    view = [[-1.5, -1.5, 0], [1.5, 1.5, 1.2]]
    scene = simmel.load({"kind": "scene", "duration": 0.1, "gravity": [0, 0, 0], "view": view, "bodies": bodies})
    picture = np.asarray(still(tmp_path, scene, size=(400, 400)), float)
    corners = np.array(list(itertools.product(*np.transpose(view)))) @ VIEW[:2].T
    low, side = corners.mean(axis=0) - np.ptp(corners[:, 0]) / 2, np.ptp(corners[:, 0])
    across, up = np.meshgrid((np.arange(400) + 0.5) / 400, 1 - (np.arange(400) + 0.5) / 400)
    starts = (np.stack([across, up], axis=-1) * side + low) @ VIEW[:2]

    def furthest(starts, way):
        """How far along each ray it last leaves each stick."""
        found = []
        for name in "ABC":
            (piece,) = scene.stage.layout.placed(name)
            ends = [
                (sign * piece.half - (starts - piece.centre) @ piece.frame) / (way @ piece.frame) for sign in (-1, 1)
            ]
            enters, leaves = np.minimum(*ends).max(axis=-1), np.maximum(*ends).min(axis=-1)
            found.append(np.where(enters < leaves, leaves, -np.inf))
        return np.array(found)

    depths = furthest(starts, VIEW[2])
    for stick in range(3):
        inner = binary_erosion(np.isfinite(depths[stick]) & (depths.argmax(axis=0) == stick), iterations=2)
        assert inner.sum() > 1000 and (picture[inner].argmax(axis=-1) == stick).mean() > 0.9
        assert not (picture[inner] - picture[inner][:, [stick]] > 60).any()
    shaded = furthest(starts - starts[..., 2:] / VIEW[2, 2] * VIEW[2], LIGHT).max(axis=0) > 0
    floor = ~np.isfinite(depths).any(axis=0)
    dark, light = (picture[binary_erosion(floor & part, iterations=3)][:, 0] for part in (shaded, ~shaded))
    assert len(dark) > 1000 and dark.max() < 205 < light.min()


def test_a_folder_takes_endings_as_windows_leaves_them(tmp_path):
    simmel.save(lane(), tmp_path / "a.toml")
    for name in ("B.TOML", "c.toml.txt", ".hidden.toml", "notes.txt"):
        (tmp_path / name).write_bytes((tmp_path / "a.toml").read_bytes())
    (tmp_path / "export.json").write_text("[]")
    written = simmel.render(tmp_path, tmp_path / "out", format="png", size=SIZE)
    assert [path.stem for path in written[:-1]] == list(simmel.Experiment(tmp_path).items) == ["B", "a", "c"]


def test_a_folder_gets_a_manifest_and_one_frame_for_all(tmp_path):
    (tmp_path / "in").mkdir()
    for name, speed in (("slow one", 1), ("fast", 9)):
        ball = {"circle": 1, "position": [0, 0], "velocity": [speed, 0]}
        scene = {"kind": "scene", "duration": 1, "gravity": [0, 0], "bodies": {"A": ball}}
        (tmp_path / "in" / f"{name}.json").write_text(json.dumps(scene))
    done = CliRunner().invoke(app, ["render", str(tmp_path / "in"), "--out", str(tmp_path / "out"), "--size", "64x48"])
    assert done.exit_code == 0, done.output
    manifest = json.loads((tmp_path / "out" / "manifest.json").read_text())
    assert manifest["preload"] == {"video": ["out/fast.mp4", "out/slow%20one.mp4"]}
    trial = {"item": "fast", "stimulus": ["out/fast.mp4"], "width": 64, "height": 48, "duration_ms": 1000}
    assert manifest["timeline_variables"][0] == trial
    first, second, _ = simmel.render(tmp_path / "in", tmp_path / "stills", format="png")
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize(
    ("out", "more", "message"),
    [
        ("a.mov", {}, r"a\.mov: its name must end in"),
        ("a.mp4", {"size": (801, 600)}, "even"),
        ("a.mp4", {"size": (99999, 600)}, "size"),
        ("a.mp4", {"fps": 0}, "fps"),
        ("a.gif", {"fps": 30}, "hundredths"),
        ("a.gif", {"speed": 0.001}, "frames"),
        ("a.mp4", {"end": 3}, "from 0 to 2 s"),
        ("a.mp4", {"ghosts": 3}, "needs an intervention"),
        ("a.mp4", {"remove": "wal"}, "wal.*wall"),
        ("nowhere/a.mp4", {}, "no folder"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, out, more, message):
    with pytest.raises(SimmelError, match=message):
        simmel.render(lane(), tmp_path / out, **more)
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_shown_is_refused(tmp_path, monkeypatch):
    with pytest.raises(SimmelError, match="only a scene"):
        simmel.render(simmel.example("fire"), tmp_path / "a.png")
    with pytest.raises(SimmelError, match="name of a file"):
        simmel.render({"../a": lane()}, tmp_path / "out")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(SimmelError, match=r"\[video\]"):
        simmel.render(lane(), tmp_path / "a.mp4")

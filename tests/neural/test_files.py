"""Saving and opening networks, and the arguments of training."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from simmel.examples import example_path


def test_one_seed_gives_the_same_weights_from_python_and_the_command_line(trained, guesser):
    again = simmel.load(trained / "again.npz")
    assert again.card == guesser.card
    assert all(np.array_equal(again.weights[name], values) for name, values in guesser.weights.items())


def test_reports_are_drawn(trained):
    for name in ("dynamics.png", "guesser.png"):
        with Image.open(trained / name) as image:
            assert np.ptp(np.array(image.convert("L"))) > 100


def test_a_scene_file_names_its_network(trained, dynamics, tmp_path):
    shutil.copy(trained / "dynamics.npz", tmp_path / "net.npz")
    (tmp_path / "table.toml").write_text('network = "net.npz"\n' + example_path("billiards").read_text())
    words = ["predict", str(tmp_path / "table.toml"), "--target", "red.x", "--samples", "3", "--json"]
    answer = json.loads(CliRunner().invoke(app, [*words, "--plot", str(tmp_path / "shot.png")]).stdout)
    assert answer["mean"] == simmel.predict(dynamics.on(simmel.example("billiards")), "red.x", samples=3).mean
    assert answer["learned"]["network"] == "interaction" and (tmp_path / "shot.png").exists()


def test_using_a_network_needs_no_jax_and_training_says_how_to_get_it(trained):
    script = (
        "import sys; sys.modules['jax'] = None; import simmel\n"
        "model = simmel.load(sys.argv[1]); print(simmel.predict(model, 'A.x')); simmel.train(model)"
    )
    done = subprocess.run([sys.executable, "-c", script, trained / "dynamics.npz"], capture_output=True, text=True)
    assert "learned model" in done.stdout and "pip install '.[neural]'" in done.stderr


def with_header(**changes):
    return lambda parts: (
        parts
        | {"header": np.frombuffer(json.dumps(json.loads(parts["header"].tobytes()) | changes).encode(), np.uint8)}
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (with_header(format=2), "reads networks of format 1, not 2"),
        (with_header(network="interactoin"), "did you mean 'interaction'"),
        (with_header(card={}), "card: version: is required"),
        (with_header(scene={"kind": "scene"}), "scene: duration: is required"),
        (lambda parts: {"x": np.zeros(1)}, "no header"),
        (lambda parts: parts | {"object.0": np.array([{}], object)}, "not a network"),
        (lambda parts: parts | {"object.0": parts["object.0"].T}, "wrong shape"),
        (lambda parts: parts | {"object.0": parts["object.0"] * np.nan}, "not all finite"),
    ],
)
def test_a_damaged_file_is_refused(trained, tmp_path, damage, message):
    with np.load(trained / "dynamics.npz") as parts:
        np.savez(tmp_path / "bad.npz", **damage(dict(parts)))
    with pytest.raises(simmel.SimmelError, match=f"bad.npz: .*{message}"):
        simmel.load(tmp_path / "bad.npz")


def test_a_file_that_is_cut_short_or_missing_is_refused(trained, tmp_path):
    (tmp_path / "cut.npz").write_bytes((trained / "dynamics.npz").read_bytes()[:2000])
    with pytest.raises(simmel.SimmelError, match="damaged"):
        simmel.load(tmp_path / "cut.npz")
    with pytest.raises(simmel.SimmelError, match=r"network: .*gone.npz: cannot read"):
        simmel.load(simmel.example("billiards").stage.content | {"network": str(tmp_path / "gone.npz")})


def test_a_network_is_never_saved_as_its_bare_scene(dynamics, tmp_path):
    with pytest.raises(simmel.SimmelError, match=r"must end in \.npz"):
        simmel.save(dynamics, tmp_path / "scene.toml")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("sprinkler", {}, "train needs a scene"),
        ("billiards", {"network": "recogniton"}, "did you mean 'recognition'"),
        ("billiards", {"steps": 0}, "steps: must be a whole number"),
        ("billiards", {"bodies": 1}, "bodies: must be a whole number from 2"),
        ("billiards", {"see": ["red.x"]}, "see: is not for the interaction network"),
        ("heavier-colour", {"network": "recognition"}, "earlier"),
    ],
)
def test_bad_arguments_are_refused(name, arguments, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.train(simmel.example(name), **arguments)

"""What the page is told is what the library says, and what it takes away works."""

import base64
import json
import tomllib

import numpy as np
import pytest

import simmel
from simmel.examples import example_path, example_paths

DRAGGED = {"B.position": [735, 430], "B.velocity": [-230, -40], "noise.heading": 8}
ASKED = [
    {"model": "chain"},
    {"model": "chain", "edits": DRAGGED, "remove": ["A"], "samples": 100},
    {"model": "sprinkler", "see": {"wet": True}, "do": {"sprinkler": False}},
    {"model": "fire", "see": {"fire": True}, "do": {"match": False}, "imagine": True},
    {"model": "wall", "path": ["up", "left"], "edits": {"beta": 0.5}},
    {"model": "sprinkler", "see": {"rain": True}, "do": {"dry_spell": True}, "imagine": True, "assume": "ordered"},
    {"model": "wall", "path": []},
    {"model": "intended", "remove": ["W"]},
]


def run(code):
    exec(code, names := {})
    return names


def distribution(reply):
    return {own["value"]: own["p"] for own in reply["answer"]["values"]}


def poses(runs):
    numbers = np.frombuffer(base64.b64decode(runs["poses"]), "<f4")
    return numbers.reshape(-1, len(runs["times"]), len(runs["names"]), 3)


@pytest.mark.parametrize("asked", ASKED, ids=lambda asked: asked["model"])
def test_the_python_gives_exactly_this_answer(post, asked):
    reply = post("answer", **asked)
    later = [post(part, **asked) for part in ("causes", "words") if reply["explains"]]
    names = run("".join(own["python"] for own in [reply, *later]))
    found = names["answer"]
    assert distribution(reply) == (found["goal"] if hasattr(found, "posterior") else found).distribution
    if later:
        assert (later[0]["causes"], later[1]["sentence"]) == (names["causes"].causes, names["words"].sentence)


def test_a_drag_changes_the_actual_world_and_is_saved(post):
    content = tomllib.loads(example_path("chain").read_text())
    content["bodies"]["B"] |= {"position": [735, 430], "velocity": [-230, -40]}
    content |= {"noise": {"heading": 8}, "target": "E.x < 100"}
    asked = {"model": "chain", "edits": DRAGGED, "remove": ["A"], "target": "E.x < 100"}
    expected = simmel.counterfactual(simmel.load(content), remove="A").distribution
    assert distribution(post("answer", **asked)) == expected
    assert tomllib.loads(post("save", **asked)["text"]) == content | {"format": 1}


def test_the_cloud_is_of_the_answers_own_samples(post):
    reply = post("answer", model="close-call", remove=["A"], samples=50)
    ends = poses(cloud := reply["cloud"])[:, -1]
    through = ends[:, cloud["names"].index("B"), 0] <= -30
    assert cloud["values"] == [str(own).lower() for own in through]
    assert 0 < through.mean() == pytest.approx(distribution(reply)["true"])
    assert np.isnan(ends[:, cloud["names"].index("A")]).all()


def test_seeing_is_not_doing(post):
    def dry_spell(**asked):
        return {own["value"]: own["p"] for own in post("answer", model="sprinkler", **asked)["beliefs"]["dry_spell"]}

    assert dry_spell(do={"sprinkler": True})["true"] == pytest.approx(0.4)
    assert dry_spell(see={"sprinkler": True})["true"] == pytest.approx(0.4 * 0.81 / (0.4 * 0.81 + 0.6 * 0.05))


def test_an_upload_needs_no_file_for_its_python(post):
    content = {"kind": "net", "description": "'''\n\\", "variables": {"A": {"p": {"it's": 0.25, "no": 0.75}}}}
    opened = post("upload", name="it's.json", text=json.dumps(content))
    assert run(post("answer", model=opened["model"])["python"])["answer"]["it's"] == 0.25


def test_a_bif_upload_is_saved_as_toml(post, tmp_path):
    simmel.save(simmel.load({"kind": "net", "variables": {"A": {"p": {"x": 0.3, "y": 0.7}}}}), tmp_path / "a.bif")
    opened = post("upload", name="a.bif", text=(tmp_path / "a.bif").read_text())
    saved = post("save", model=opened["model"], target="A")
    assert saved["name"] == "a.toml"
    assert simmel.predict(simmel.load(tomllib.loads(saved["text"])))["x"] == pytest.approx(0.3)


def test_every_example_opens(post):
    benches = {name: post("open", model=name)["bench"] for name in example_paths()}
    expected = {"tower": "scenes", "fire": "nets", "wall": "maps", "tower-3d": "pictures", "bucket": "pictures"}
    assert expected.items() <= benches.items()

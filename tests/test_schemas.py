"""The JSON Schema accepts the files that Simmel reads, and marks the mistakes that an editor can see."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from typer.testing import CliRunner

import simmel
from simmel import loading, schemas
from simmel.cli.app import app
from simmel.induction import theories

ROOT = Path(__file__).parent.parent
EXAMPLES = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "src/simmel/examples").rglob("*.toml")}
BLOCKS = {
    f"{page.name}-{place}": text
    for page in (ROOT / "docs").glob("*.md")
    for place, text in enumerate(re.findall(r"^```toml\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S))
}
FILES = {name: tomllib.loads(text) for name, text in sorted((EXAMPLES | BLOCKS).items())}
FILES = {name: {"kind": "argument"} | content if "premises" in content else content for name, content in FILES.items()}
FILES = {name: content for name, content in FILES.items() if "kind" in content}  # the others are parts of files


@pytest.fixture(scope="module")
def validator():
    return Draft202012Validator(json.loads(CliRunner().invoke(app, ["schema"]).stdout))


def test_it_is_a_schema(validator):
    Draft202012Validator.check_schema(validator.schema)


def test_it_has_every_kind():
    assert loading._KINDS.keys() <= schemas.KINDS.keys()
    assert theories._THEORIES.keys() == schemas.THEORIES.keys()


@pytest.mark.parametrize("name", FILES)
def test_examples_are_valid_until_a_key_is_misspelt(name, validator):
    validator.validate(FILES[name])
    assert not validator.is_valid(FILES[name] | {"descripton": "oops"})


@pytest.mark.parametrize("kind", schemas.KINDS)
def test_the_schema_of_a_kind_takes_that_kind_alone(kind):
    own = Draft202012Validator(schemas.json_schema(kind))
    one_of_each = {content["kind"]: content for content in FILES.values()}
    assert [name for name, content in one_of_each.items() if own.is_valid(content)] == [kind]


def scene(more=(), **ball):
    bodies = {"A": {"circle": 1, "position": [0, 0], **ball}}
    return {"kind": "scene", "duration": 1, "gravity": [0, 0], "parameters": {"r": 2}, "bodies": bodies, **dict(more)}


def theory(**keys):
    return {"kind": "theory", "variables": ["A", "B"], **keys}


@pytest.mark.parametrize(
    ("content", "is_valid"),
    [
        (scene(circle="r / 2", angle=30, noise={"position": 0.1}), True),
        (scene(velocty=[1, 0]), False),
        (scene(circle=0), False),
        (scene(restitution=1.5), False),
        (scene({"solver": "game"}, restitution=1.5), True),
        (scene(fixed="yes"), False),
        (scene({"solver": "exakt"}), False),
        (scene({"priors": {"A.mass": {"uniform": [1, "r"]}}}), True),
        (scene({"priors": {"A.mass": {"unifrom": [1, 2]}}}), False),
        (scene({"kind": "sceen"}), False),
        ({"kind": "net"}, False),
        ({"kind": "agent", "map": "S.A", "goals": "A", "beta": [1, 2]}, True),
        (theory(edges={"A->B": {"strength": 0.5}, "B->A": 0.1}, hidden="A"), True),
        (theory(edges={"A->B": {"strenght": 0.5}}), False),
        (theory(rivals={"one": {"edge_prior": 0.1}, "two": {}}), True),
        (theory(rivals={"one": {"edge_priors": 0.1}}), False),
        (theory(actor={"can": "A", "wants": "B"}), True),
        (theory(actor={"can": "A", "want": "B"}), False),
        (theory(over="lws"), False),
    ],
)
def test_it_agrees_with_loading(content, is_valid, validator):
    assert validator.is_valid(content) == is_valid
    if is_valid:
        assert simmel.load(content).kind == content["kind"]
    else:
        with pytest.raises(simmel.SimmelError):
            simmel.load(content)


def test_an_unknown_kind_is_refused():
    with pytest.raises(simmel.SimmelError, match="scene"):
        schemas.json_schema("sceen")

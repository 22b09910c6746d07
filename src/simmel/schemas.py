"""JSON Schemas for editors, made from the descriptions that check the files."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import create_model
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from simmel.core.errors import unknown
from simmel.core.schema import Name, Section
from simmel.induction.forces import description as forces
from simmel.induction.graphs import description as graphs
from simmel.induction.laws.categories import description as categories
from simmel.induction.laws.grammars import description as laws
from simmel.induction.social.description import Actor
from simmel.joint.description import Drama
from simmel.minds import description as minds
from simmel.nets import description as nets
from simmel.physics.particles.description import Liquid, LiquidDescription
from simmel.qualitative import description as qualitative
from simmel.reasoning import argument
from simmel.research import experiment
from simmel.research.design import description as design

_Scene = create_model(
    "Scene",
    __base__=LiquidDescription,
    __doc__="The content of a scene file.",
    liquids=(dict[Name, Liquid], {}),
    network=(str | None, None),
)
_Rival = create_model(
    "Rival",
    __base__=graphs.Description,
    __doc__="What differs in one of several theories.",
    variables=(list[str] | dict[str, list[str]], []),
)
_Graphs = create_model(
    "Graphs",
    __base__=_Rival,
    __doc__="The content of a theory over graphs.",
    actor=(Actor | None, None),
    rivals=(dict[str, _Rival], {}),  # type: ignore[valid-type]
)
_EXPERIMENT_KEYS: dict[str, Any] = {
    "format": (Literal[1], 1),
    "kind": (Literal["experiment"], ...),
    "description": (str, ""),
    **dict.fromkeys((*experiment.ARGUMENTS, *experiment.SECTIONS), (Any, None)),
}
_Experiment = create_model("Experiment", __base__=Section, __doc__="An experiment's file.", **_EXPERIMENT_KEYS)

THEORIES: dict[str, type[Section]] = {
    "graphs": _Graphs,
    "categories": categories.Description,
    "laws": laws.Description,
    "forces": forces.Description,
}
"""By their key `over`. The first is the default."""
KINDS: dict[str, type[Section] | dict[str, type[Section]]] = {
    "scene": _Scene,
    "net": nets.Description,
    "agent": minds.Description,
    "embodied": Drama,
    "qualitative": qualitative.Description,
    "theory": THEORIES,
    "argument": argument.Description,
    "design": design.Description,
    "experiment": _Experiment,
}
_BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_NO_GAIN = {"properties": {"restitution": {"maximum": 1}}}
_EACH = {"additionalProperties": _NO_GAIN}
_BOUNCES = {
    "if": {"properties": {"solver": {"const": "game"}}, "required": ["solver"]},
    "else": {"properties": {"material": _NO_GAIN, "bodies": _EACH, "tools": _EACH}},
}


class _AsWritten(GenerateJsonSchema):
    """Describes what a file may say, rather than what it is read into."""

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        """Text is an expression over the parameters."""
        return {**super().float_schema(schema), "type": ["number", "string"]}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        """The key `kind` is asked for once, at the top of the file."""
        table = super().model_schema(schema)
        required = [key for key in table.get("required", ()) if key != "kind"]
        return {**table, "required": required, "additionalProperties": False}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        is_plain = isinstance(schema.get("default"), int | float | str)
        return super().default_schema(schema) if is_plain else self.generate_inner(schema["schema"])

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        """A bound that follows a validator keeps pydantic's name for it, which editors do not know."""
        return {_BOUNDS.get(key, key): value for key, value in super().generate_inner(schema).items()}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def json_schema(kind: str | None = None) -> JsonSchemaValue:
    """The JSON Schema of one kind of file, or else of any file that states its `kind`."""
    if kind is not None and kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    chosen = KINDS if kind is None else {kind: KINDS[kind]}
    sections = [one for own in chosen.values() for one in (own.values() if isinstance(own, dict) else [own])]
    places, definitions = models_json_schema([(one, "validation") for one in sections], schema_generator=_AsWritten)

    def described(own: type[Section] | dict[str, type[Section]]) -> JsonSchemaValue:
        if isinstance(own, dict):
            return _switch("over", {over: described(one) for over, one in own.items()})
        return places[own, "validation"] | (_BOUNCES if own is _Scene else {})

    cases = {name: described(own) for name, own in chosen.items()}
    top = cases[kind] if kind else {"required": ["kind"], **_switch("kind", cases)}
    return {"$schema": _AsWritten.schema_dialect, "title": f"A Simmel {kind or 'file'}", **top, **definitions}


def _switch(key: str, cases: Mapping[str, JsonSchemaValue]) -> JsonSchemaValue:
    """The case that the key names, or the first if the key is left out."""
    branches = [
        {"if": {"properties": {key: {"const": name}}, "required": [key] if place else []}, "then": case}
        for place, (name, case) in enumerate(cases.items())
    ]
    return {"type": "object", "properties": {key: {"enum": list(cases)}}, "allOf": branches}

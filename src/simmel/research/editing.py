"""A model with other values in it. Unlike `do`, an edit changes the actual world too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.kinds import noun
from simmel.core.model import Model
from simmel.loading import build


def edited(model: Any, values: Mapping[str, Any]) -> Model:
    """The model as if its file had said these values.

    A name is one of its `[parameters]`, a program's argument, anything that `do` sets in a scene, or a key of the
    file with dots between its parts, such as `beta`, `mechanism.strength` or, in a net, `wet.leak`.
    """
    if not values:
        return model  # type: ignore[no-any-return]
    with located(model.source):
        if content_of(model) is None:
            return _with_parameters(model, values)
        other = build(_edited_content(model, values), None if model.source is None else Path(model.source))
        return model.on(other) if hasattr(model, "on") else other  # a trained network goes along


def content_of(model: Any) -> Mapping[str, Any] | None:
    """What the model's file would hold. A program has none."""
    if hasattr(model, "stage"):
        return dict(model.stage.content)
    if hasattr(model, "saved"):
        return dict(model.saved())
    if model.kind == "agent" and model.path is not None:
        return {**model.content, "path": model.path}
    return getattr(model, "content", None)


def _with_parameters(model: Any, values: Mapping[str, Any]) -> Model:
    if not hasattr(model, "with_parameters"):
        raise SimmelError(f"{noun(model.kind)} without the method with_parameters has no parameters to set")
    for name in values.keys() - model.parameters.keys():
        raise unknown("parameter", name, model.parameters)
    other: Model = model.with_parameters(values)
    return other


def _edited_content(model: Any, values: Mapping[str, Any]) -> Mapping[str, Any]:
    if hasattr(model, "stage"):
        try:
            return dict(model.stage.edited(values).content)
        except SimmelError as error:
            raise SimmelError(str(error).removeprefix("do: ")) from None
    content = content_of(model) or {}
    for name, value in values.items():
        with located(name if "." in name else None):
            content = with_key(content, _keys(model, content, name), value)
    return content


def _keys(model: Any, content: Mapping[str, Any], name: str) -> list[str]:
    parameters, keys = content.get("parameters", {}), name.split(".")
    if name in parameters:
        return ["parameters", name]
    if model.kind == "net" and len(keys) > 1 and keys[0] != "variables":
        keys = ["variables", *keys]
    if keys[0] == "parameters" and ".".join(keys[1:]) not in parameters:
        raise unknown("parameter", ".".join(keys[1:]), parameters)
    if model.kind == "net" and keys[0] == "variables" and keys[1:] and keys[1] not in content["variables"]:
        raise unknown("variable", keys[1], content["variables"])
    fields = getattr(type(getattr(model, "description", None)), "model_fields", None)
    if fields is not None and keys[0] not in fields:
        raise unknown("parameter", name, [*parameters, *([] if model.kind == "net" else fields)])
    return keys


def with_key(table: Any, keys: list[str], value: Any) -> Any:
    """A copy of nested tables with one value set."""
    if not keys:
        return value
    if not isinstance(table, Mapping):
        raise SimmelError(f"has no part {keys[0]!r}, since it is {brief(table)}")
    return {**table, keys[0]: with_key(table.get(keys[0], {}), keys[1:], value)}

"""A net: where its cards and arrows go, and what is believed of each variable."""

from collections.abc import Mapping
from typing import cast

from simmel.core.model import Model
from simmel.lab.answers import Json, summary, values
from simmel.lab.asking import Ask, Call
from simmel.nets.net import Net
from simmel.queries.prediction import Prediction
from simmel.views.nets.layout import lay_out
from simmel.views.nets.worlds import World

_MOST_VARIABLES, _MOST_STATES = 80, 30
_CARD, _LANE = 1.0, 0.2
"""The widths that the layout keeps for a card and for a passing arrow."""


def suits(model: Model) -> bool:
    if not isinstance(model, Net) or len(model.parents) > _MOST_VARIABLES:
        return False
    return all(len(model.states(name)) <= _MOST_STATES for name in model.parents)


def setting(net: Net) -> Json:
    layout = lay_out(net.parents, _CARD, _LANE)
    variables = [
        {"name": name, "x": layout.x[name], "layer": layout.layer[name], "states": net.states(name).labels}
        | {"values": net.states(name).array.tolist()}
        for name in net.parents
    ]
    edges = [
        {"from": parent, "to": child, "bends": bends, "prevents": parent in _preventers(net, child)}
        for (parent, child), bends in layout.bends.items()
    ]
    shown = {"variables": variables, "edges": edges, "width": layout.width}
    tables = any(variable.table is not None for variable in net.description.variables.values())
    return shown | {"tables": tables, "target": _target(net), "targets": list(net.parents)}


def calls(net: Net, ask: Ask) -> dict[str, Call]:
    target, imagined = ask.target or _target(net), ask.imagine and bool(ask.do)
    seen: Json = {"target": target, "see": ask.see}
    if imagined:
        made = {"answer": Call.of("counterfactual", ask, **seen, do=ask.do, assume=ask.assume)}
    else:
        made = {"answer": Call.of("predict", ask, **seen, do=ask.do)}
        made["beliefs"] = Call.of("infer", ask, target=list(net.parents), see=ask.see, do=ask.do)
    if target in ask.see and net.parents.get(target) and (imagined or not ask.do):
        made["causes"] = Call.of("explain", ask, **seen, assume=ask.assume)
        made["words"] = Call.of("explain", ask, **seen, assume=ask.assume, definition="words")
    return made


def answer(net: Net, made: Mapping[str, Call]) -> Json:
    """A belief that cannot be had is the reason why not."""
    found = cast(Prediction, made["answer"].run(net))
    if "beliefs" in made:
        beliefs = {name: part.estimate for name, part in made["beliefs"].run(net).parts.items()}
    else:
        world = World(found.quantity)
        beliefs = {name: world.belief(name, found.question.sampling) for name in net.parents}
    shown = {name: belief if isinstance(belief, str) else values(belief, {}) for name, belief in beliefs.items()}
    return {"answer": summary(found), "beliefs": shown}


def _target(net: Net) -> str:
    return net.target or list(net.parents)[-1]


def _preventers(net: Net, name: str) -> Mapping[str, float]:
    return net.description.variables[name].preventers or {}

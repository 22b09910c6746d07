"""An agent on a map: the cells, the watched path, the posteriors along it, and the ways that it may go on."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

import numpy as np

from simmel.core.errors import SimmelError
from simmel.core.estimates import label
from simmel.core.model import Model
from simmel.lab.answers import Json, summary
from simmel.lab.asking import Ask, Call
from simmel.minds.agent import Agent
from simmel.minds.grids.company import Company
from simmel.minds.grids.grid import Grid
from simmel.minds.grids.maps import Map
from simmel.minds.observing.watching import Watching
from simmel.minds.playing.futures import Future
from simmel.minds.variables import Sighting
from simmel.queries.infer import Inference
from simmel.queries.prediction import Prediction
from simmel.views.maps.drawer import cells

_LONGEST_SIDE = 60
_TRAILS, _TRAIL_STEPS = 40, 100


def suits(model: Model) -> bool:
    if not isinstance(model, Agent) or not model.drawable or isinstance(model.variant.setting.problem.facts, Company):
        return False
    return bool(max(_map(model).labels.shape) <= _LONGEST_SIDE)


def setting(agent: Agent) -> Json:
    layout, given = _map(agent), agent.description
    steps: list[Any] = re.findall(r"[^\s,]+", agent.path) if isinstance(agent.path, str) else list(agent.path or ())
    return {
        "size": layout.labels.shape[::-1],
        "marks": list(_marks(layout)),
        "fences": given.fences,
        "diagonals": given.moves == 8,
        "pauses": [name for name in ("stay", "take") if name in agent.variant.setting.problem.actions],
        "steps": steps,
        "cells": cells(agent.variant, Watching(agent, agent.variant, agent.path).likeliest_states(0)).tolist(),
        "target": agent.target or "goal",
        "targets": [*agent.variant.vocabulary.hidden, *given.outcomes, "next"],
        "dials": [{"name": "beta", "value": beta, "low": 0, "high": max(5, 2 * beta)} for beta in _beta(agent)],
    }


def calls(agent: Agent, ask: Ask) -> dict[str, Call]:
    """Whatever the target, what is hidden is inferred too."""
    target = ask.target or agent.target or "goal"
    path = " ".join(ask.path) if ask.path and all(isinstance(step, str) for step in ask.path) else ask.path
    if ask.remove:
        return {"answer": Call.of("counterfactual", ask, target=target, remove=ask.remove, path=path)}
    targets = list(dict.fromkeys([target, *agent.variant.vocabulary.hidden]))
    return {"answer": Call.of("infer", ask, target=targets, path=path)}


def answer(agent: Agent, made: Mapping[str, Call]) -> Json:
    found = made["answer"].run(agent)
    first, *others = found.parts.values() if isinstance(found, Inference) else [found]
    assert isinstance(first, Prediction)
    return {
        "answer": summary(first),
        "others": [summary(part) for part in others if isinstance(part, Prediction) and _is_open(part)],
        "timelines": found.timeline if isinstance(found, Inference) else {},
        "trails": _trails(first, Watching(agent, agent.variant, agent.path)),
    }


def _is_open(part: Prediction) -> bool:
    return len(part.distribution) != 1


def _map(agent: Agent) -> Map:
    return cast(Grid, agent.variant.setting.grid).map


def _beta(agent: Agent) -> list[float]:
    beta = agent.content.get("beta", 1)
    return [beta] if isinstance(beta, int | float) else []


def _marks(layout: Map) -> Iterator[Json]:
    """Each cell that is not bare floor. One that differs between worlds lists what may be there."""
    for y, x in np.ndindex(layout.labels.shape):
        codes = list(dict.fromkeys(layout.codes[:, y, x].tolist()))
        symbol, name = layout.symbols[codes[0]], layout.names[codes[0]]
        mark: dict[str, Any] = {"cell": [x, y], "type": symbol.type, "name": name, "terrain": symbol.terrain}
        if len(codes) > 1:
            yield mark | {"type": "unknown", "name": "/".join(filter(None, (layout.names[c] for c in codes))) + "?"}
        elif name or symbol.type != "place" or symbol.terrain != "floor":
            yield mark


def _trails(found: Prediction, watching: Watching) -> list[Json]:
    """Sampled episodes, each with the target's value. A theory that assumes no plan has none."""
    asked, vocabulary = found.question, watching.variant.vocabulary
    try:
        future = found.quantity
        if not isinstance(future, Future):
            future = Future(watching, vocabulary.read(asked.target), Sighting(vocabulary, {}))
        trails = future.trails(asked.sampling._replace(samples=min(asked.sampling.samples, 4 * _TRAILS)), _TRAILS)
    except SimmelError:
        return []
    return [{"cells": cells(t.variant, t.states[:_TRAIL_STEPS]).tolist(), "value": label(t.value)} for t in trails]

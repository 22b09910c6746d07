"""Any other model: the library's own table and picture of its most natural question."""

import base64
import io
import threading
from collections.abc import Mapping

from simmel.core.errors import SimmelError
from simmel.core.model import Model
from simmel.core.reports import Report
from simmel.lab.answers import Json
from simmel.lab.asking import Ask, Call

_drawing = threading.Lock()
"""Matplotlib draws one figure at a time."""


def suits(model: Model) -> bool:
    return True


def setting(model: Model) -> Json:
    return {"target": None} if model.kind == "theory" else {}


def calls(model: Model, ask: Ask) -> dict[str, Call]:
    if model.kind == "theory" and not ask.target:
        return {"answer": Call.of("learn", ask)}
    target = ask.target or model.target
    return {"answer": Call.of("predict" if target else "infer", ask, target=target)}


def answer(model: Model, made: Mapping[str, Call]) -> Json:
    found: Report = made["answer"].run(model)
    reply = {"sheet": found.sheet()._asdict()}
    try:
        with _drawing:
            found.figure().savefig(image := io.BytesIO(), format="png")
    except SimmelError as error:
        return reply | {"picture": None, "why": str(error)}
    return reply | {"picture": "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()}

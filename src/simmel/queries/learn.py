"""Which structure, law or theory is at work?"""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from simmel.core.errors import SimmelError, brief, unknown
from simmel.core.kinds import wrong_model
from simmel.core.model import Guessing, Learnable, Model, Sampling
from simmel.core.reports import Report
from simmel.queries.asking import SAMPLES, asking


def _as_one(theory: Any) -> Model:
    if isinstance(theory, list | tuple) or (isinstance(theory, Mapping) and "kind" not in theory):
        first = next(iter(theory.values() if isinstance(theory, Mapping) else theory), None)
        if first is None or not hasattr(first, "among"):
            raise SimmelError(f"rivals must be theories over graphs, each made by simmel.load, not {brief(first)}")
        theory = first.among(theory)
    return cast(Model, theory)


def learn(
    theory: Model | Sequence[Model] | Mapping[str, Model],
    data: Any = None,
    *,
    samples: int = SAMPLES,
    seed: int = 0,
    workers: int | None = None,
    method: str | None = None,
) -> Report:
    """The posterior over a theory's models: equation 1 in Hagmayer and Mayrhofer (2013).

    The answer is itself a model, so the other queries can be asked of it.

    Args:
        theory: what `simmel.load` gives for a file of the kind "theory", or an earlier answer to go on from.
            A list of theories over graphs, or a mapping from names to them, makes them rivals.
        data: a table's path, a data frame or a list of rows. A theory may hold its own.
        samples: how many models to draw, if there is no exact route.
        seed: the answer depends on this and on `samples`, but never on `workers`.
        workers: how many cores to use; all by default.
        method: one of the theory's `methods`; by default the theory chooses. Or one of its `heuristics`, "failures" or
            "local", for a process model's answer in place of the posterior.
    """
    theory, sampling = _as_one(theory), Sampling.checked(samples, seed, workers, method)
    if method is not None and (heuristics := getattr(theory, "heuristics", ())):
        if method in heuristics:
            return cast(Guessing, theory).guess(method, data)
        if method not in (methods := [*getattr(theory, "methods", ()), *heuristics]):
            raise unknown("method for this theory:", method, methods)
    with asking(theory, {}, sampling):
        if not hasattr(theory, "learn"):
            raise wrong_model("learn", "a theory", theory)
    return cast(Learnable, theory).learn(data, sampling)

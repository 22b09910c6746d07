"""What to say when a query is asked of the wrong kind of model."""

from collections.abc import Sequence

from simmel.core.errors import SimmelError, brief

_NOUNS = {"agent": "an agent", "embodied": "an embodied model", "qualitative": "a qualitative model"}


def noun(kind: str) -> str:
    """A kind of model as a sentence names it: "a net", "an agent"."""
    return _NOUNS.get(kind, f"a {kind}")


def queries_of(model: object) -> Sequence[str]:
    """Those that make sense for it. One whose `situation` always refuses has `counterfactuals = False`."""
    imagines = getattr(model, "counterfactuals", True)
    able = {"predict": True, "infer": hasattr(model, "posterior"), "counterfactual": imagines, "explain": imagines}
    return [query for query, can in (able | {"plan": True, "learn": hasattr(model, "learn")}).items() if can]


def refusal(reason: str, model: object) -> SimmelError:
    """The error for a query that makes no sense for a model. It names those that do."""
    *first, last = queries_of(model)
    return SimmelError(f"{reason}; try {', '.join(first)} or {last}")


def wrong_model(query: str, needs: str, given: object) -> SimmelError:
    if not hasattr(given, "forecast"):
        return SimmelError(f"{query} needs {needs}, from simmel.load, not {brief(given)}")
    return refusal(f"{query} needs {needs}, not {noun(getattr(given, 'kind', 'model'))}", given)

"""The library's answers, as the page shows them."""

import math
from collections.abc import Mapping
from typing import Any

from simmel.core.estimates import Estimate
from simmel.queries.asking import footer
from simmel.queries.explanation import Explanation
from simmel.queries.prediction import Counterfactual, Prediction
from simmel.queries.words.wording import Wording
from simmel.views.style import BLUE, ORANGE, PALETTE

Json = dict[str, Any]


def summary(answer: Prediction) -> Json:
    """A target's distribution, with the colour in which each value is drawn."""
    found, asked = answer.estimate, answer.question
    actual = answer.actual.estimate if isinstance(answer, Counterfactual) else None
    return {
        "query": asked.query,
        "target": asked.target,
        "values": values(found, colors(found, actual)),
        "mean": _finite(found.mean),
        "sd": _finite(found.sd),
        "error": _finite(found.standard_error),
        "exact": found.is_exact,
        "actual": None if actual is None else certain(actual),
        "footer": footer(answer.to_dict()),
    }


def values(found: Estimate, painted: Mapping[str, str]) -> list[Json]:
    return [
        {"value": value, "p": p, "interval": found.interval(value), "color": painted.get(value, BLUE)}
        for value, p in found.distribution.items()
    ]


def certain(found: Estimate) -> str | None:
    if not found.distribution:
        return None if found.sd else f"{found.mean:.4g}"
    return next((value for value, p in found.distribution.items() if p > 1 - 1e-12), None)


def colors(found: Estimate, actual: Estimate | None = None) -> dict[str, str]:
    """True and false keep their colours whatever happens. Numbers are told apart only from the actual one."""
    if found.distribution.keys() <= {"true", "false"}:
        return {"true": BLUE, "false": ORANGE}
    if found.mean is not None:
        outcome = None if actual is None else certain(actual)
        return {value: BLUE if outcome in (None, value) else ORANGE for value in found.distribution}
    return dict(zip(found.distribution, PALETTE, strict=False)) if len(found.distribution) <= len(PALETTE) else {}


def causes(why: Explanation) -> Json:
    facts = why.to_dict()
    return {key: facts[key] for key in ("causes", "standard_errors")} | {
        "title": why.sheet().title,
        "footer": footer(facts),
    }


def words(said: Wording) -> Json:
    return {"sentence": said.sentence}


def _finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None

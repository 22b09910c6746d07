"""Process models: how one person, with little time, might approximate a query."""

from simmel.process.accumulating import accumulate, lagged
from simmel.process.anticipation import anticipate
from simmel.process.counting import best_k, estimate_k
from simmel.process.deciding import decide
from simmel.process.economy import economize
from simmel.process.remembering import exemplars
from simmel.process.rules import containment, weigh, with_rules

__all__ = [
    "accumulate",
    "anticipate",
    "best_k",
    "containment",
    "decide",
    "economize",
    "estimate_k",
    "exemplars",
    "lagged",
    "weigh",
    "with_rules",
]

"""The accounts of causation that `explain` offers beside the counterfactual simulation model."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from simmel.queries.accounts import criticality, effect_size, halpern_pearl, normality, responsibility
from simmel.queries.accounts.inquiry import Inquiry, Judgment


class Account(NamedTuple):
    """Attributes:
    judge: does the work.
    question: the answer's title, with places for the `target` and the `outcome`.
    source: whose definition it is.
    options: the optional arguments of `explain` that it takes.
    structural: whether it needs structural equations, or only the protocol that all models share.
    """

    judge: Callable[[Inquiry], Judgment]
    question: str
    source: str
    options: tuple[str, ...] = ()
    structural: bool = True


_CAUSE, _RESPONSIBLE = "What is an actual cause of {outcome}?", "How responsible is each for {outcome}?"
_CRITICAL, _SELECTED = "How critical is each for {target}?", "Which is the cause of {outcome}?"
_LAGNADO = "Lagnado, Gerstenberg and Zultan (2013)"

ACCOUNTS = {
    "hp-original": Account(partial(halpern_pearl.judge, "original"), _CAUSE, "Halpern and Pearl (2001)", ("contrast",)),
    "hp-updated": Account(partial(halpern_pearl.judge, "updated"), _CAUSE, "Halpern and Pearl (2005)", ("contrast",)),
    "hp-modified": Account(partial(halpern_pearl.judge, "modified"), _CAUSE, "Halpern (2015)", ("contrast",)),
    "pivotality": Account(responsibility.pivotality, _RESPONSIBLE, "Chockler and Halpern (2004)", ("contrast",)),
    "multiple-paths": Account(
        responsibility.multiple_paths, _RESPONSIBLE, "Zultan, Gerstenberg and Lagnado (2012)", ("contrast",)
    ),
    "criticality-heuristic": Account(criticality.heuristic, _CRITICAL, _LAGNADO, ("alternatives",)),
    "criticality-necessity": Account(criticality.necessity, _CRITICAL, _LAGNADO, structural=False),
    "expected-pivotality": Account(criticality.expected_pivotality, _CRITICAL, _LAGNADO, structural=False),
    "necessity-sufficiency": Account(normality.judge, _SELECTED, "Icard, Kominsky and Knobe (2017)", structural=False),
    "effect-size": Account(effect_size.judge, _SELECTED, "Quillien and Lucas (2023)", ("stability",)),
}

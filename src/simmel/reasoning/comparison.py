"""Putting an argument's questions to each account."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.estimates import EXACT
from simmel.core.files import StrPath
from simmel.core.interventions import Names, names
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.core.version import __version__
from simmel.loading import read_content
from simmel.reasoning.argument import Argument, Question
from simmel.reasoning.logic import mental_logic
from simmel.reasoning.possibilities import mental_models
from simmel.reasoning.probability import Beliefs, causal_full, causal_root_only, conditional_probability
from simmel.reasoning.verdicts import Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ACCOUNTS: dict[str, Callable[[Beliefs, Question], Verdict]] = {
    "mental_logic": lambda beliefs, question: mental_logic(beliefs.argument, question),
    "mental_models": lambda beliefs, question: mental_models(beliefs.argument, question),
    "conditional_probability": conditional_probability,
    "causal_root_only": causal_root_only,
    "causal_full": causal_full,
}
_DEFINITION = "the accounts of Sloman and Lagnado (2005), section 8"


@dataclass(frozen=True, repr=False)
class Comparison(Report):
    """What each account says. `answer["causal_full"][0]` is one account's `Verdict` on the first question."""

    argument: Argument
    verdicts: Mapping[str, Sequence[Verdict]]

    def __getitem__(self, account: str) -> Sequence[Verdict]:
        if account not in self.verdicts:
            raise unknown("account", account, self.verdicts)
        return self.verdicts[account]

    @property
    def _title(self) -> str:
        return self.argument.description or "What each account of reasoning predicts"

    def _rows(self) -> Iterator[tuple[Question, dict[str, Verdict]]]:
        for index, question in enumerate(self.argument.questions):
            yield question, {account: verdicts[index] for account, verdicts in self.verdicts.items()}

    def to_dict(self) -> dict[str, Any]:
        questions = [
            {"question": str(question), "accounts": {name: v._asdict() | {"value": v.value} for name, v in row.items()}}
            for question, row in self._rows()
        ]
        asked = {"query": "reason", "events": list(self.argument.events), "questions": questions}
        return asked | {"method": EXACT, "standard_error": 0.0, "definition": _DEFINITION, "version": __version__}

    def sheet(self) -> Sheet:
        header = ["account", *(f"question {number + 1}" for number in range(len(self.argument.questions)))]
        rows = [[account, *map(str, verdicts)] for account, verdicts in self.verdicts.items()]
        return Sheet(self._title, header, rows, [*self._reasons(), f"Exact. Simmel {__version__}."])

    def _reasons(self) -> Iterator[str]:
        for number, (question, row) in enumerate(self._rows(), start=1):
            sharing = defaultdict(list)
            for account, verdict in row.items():
                sharing[verdict.reason].append(account)
            yield f"{number}. {question}"
            yield from (f"   {', '.join(accounts)}: {reason}" for reason, accounts in sharing.items())
            yield ""

    def figure(self) -> "Figure":
        from simmel.views.research.verdicts import Cell, verdict_figure

        rows = [(str(question), [Cell(v.value, str(v)) for v in row.values()]) for question, row in self._rows()]
        return verdict_figure(self._title, list(self.verdicts), rows)


def reason(argument: StrPath | Mapping[str, Any], accounts: Names | None = None) -> Comparison:
    """What each account of reasoning answers to counterfactual questions about causal or conditional premises.

    The accounts are those of Sloman and Lagnado (2005), "Do we 'do'?", Cognitive Science 29, section 8.

    Args:
        argument: a TOML or JSON file with `premises` and `questions`, or a mapping with the same content.
        accounts: some of mental_logic, mental_models, conditional_probability, causal_root_only and causal_full.
    """
    chosen = tuple(ACCOUNTS) if accounts is None else names("accounts", accounts)
    for account in (name for name in chosen or [""] if name not in ACCOUNTS):
        raise unknown("account", account, ACCOUNTS)
    if isinstance(argument, Mapping):
        return _compare(Argument.of(argument), chosen)
    if not isinstance(argument, str | os.PathLike):
        raise SimmelError(f"expected an argument, as a file's path or a mapping, not {brief(argument)}")
    with located(str(argument)):
        return _compare(Argument.of(read_content(Path(argument))), chosen)


def _compare(argument: Argument, accounts: Sequence[str]) -> Comparison:
    beliefs, verdicts = Beliefs(argument), {account: list[Verdict]() for account in accounts}
    with progress("Questions", len(argument.questions)) as advance:
        for question in argument.questions:
            for account in accounts:
                verdicts[account].append(ACCOUNTS[account](beliefs, question))
            advance(1)
    return Comparison(argument, verdicts)

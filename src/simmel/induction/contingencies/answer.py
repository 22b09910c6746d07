"""`contingency`, and its answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from simmel.core.errors import SimmelError, brief, located, unknown
from simmel.core.reports import Report, Sheet
from simmel.core.running import progress
from simmel.core.schema import number
from simmel.core.version import __version__
from simmel.induction.contingencies.measures import DIRECTIONS, Case, measures
from simmel.induction.contingencies.reading import read_cases
from simmel.induction.contingencies.strength import Link

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

ALPHA = 5.0
_MOST_ALPHA = 20
_ROWS_SHOWN, _TABLES_DRAWN = 100, 12
_DEFINITION = "noisy-OR and noisy-AND-NOT links beside a constant background cause; supports are natural logs"
_OVERALL = {"delta_p": "delta-P", "power": "causal power", "p_link": "P(link)", "strength": "strength given a link"}
_BY_LINK = {
    "support": "causal support",
    "strength_uniform": "strength, uniform prior",
    "strength_sparse_strong": "strength, sparse and strong",
}


def contingency(
    *data: Any, cause: str | None = None, effect: str | None = None, direction: str = "either", alpha: float = ALPHA
) -> "Contingency":
    """Whether a cause makes or prevents an effect, and how strongly, from how often they went together.

    Args:
        data: the counts a (cause and effect), b (cause alone), c (effect alone) and d (neither), or a list of such.
            Or a table with those four columns, or one with a row for each trial.
        cause, effect: their columns in a table of trials, if these have other names.
        direction: "generative" or "preventive", if the other kind of link is ruled out. A column may say instead.
        alpha: how much the sparse-and-strong prior favours one strong cause.
    """
    if not isinstance(direction, str) or direction not in DIRECTIONS:
        raise unknown("direction", direction, DIRECTIONS)
    with located("alpha"):
        if not 0 <= (alpha := number(alpha, {})) <= _MOST_ALPHA:
            raise SimmelError(f"must be from 0 to {_MOST_ALPHA}, not {brief(alpha)}")
    cases, left_out = read_cases(data[0] if len(data) == 1 else data, cause, effect, direction)
    distinct = dict.fromkeys((case.counts, case.direction) for case in cases)
    found = {}
    with progress("Tables", len(distinct)) as advance:
        for key in distinct:
            found[key] = measures(*key, alpha)
            advance(1)
    rows = [{"name": name, **counts._asdict(), "direction": way, **found[counts, way]} for name, counts, way in cases]
    return Contingency(cases, rows, alpha, left_out)


@dataclass(frozen=True, repr=False)
class Contingency(Report):
    """The measures of each table. `answer["power"]` is a number for one table, and a list for several."""

    cases: Sequence[Case]
    tables: Sequence[dict[str, Any]]
    alpha: float
    left_out: int

    def __getitem__(self, measure: str) -> Any:
        if measure not in self.tables[0]:
            raise unknown("measure", measure, self.tables[0])
        return self.tables[0][measure] if len(self.tables) == 1 else [table[measure] for table in self.tables]

    @property
    def frame(self) -> "pd.DataFrame":
        """A row for each table."""
        import pandas as pd

        return pd.DataFrame(list(self.tables))

    def to_dict(self) -> dict[str, Any]:
        return {
            "query": "contingency",
            "tables": list(self.tables),
            "alpha": self.alpha,
            "trials_left_out": self.left_out,
            "method": "quadrature",
            "samples": 0,
            "definition": _DEFINITION,
            "version": __version__,
        }

    def sheet(self) -> Sheet:
        if len(self.tables) > 1:
            header = ["table", *"abcd", "direction", "delta-P", "power", "P(link)", "strength"]
            rows = [
                [
                    table["name"],
                    *(f"{table[key]}" for key in [*"abcd", "direction"]),
                    *(_cell(table[k]) for k in _OVERALL),
                ]
                for table in self.tables[:_ROWS_SHOWN]
            ]
            return Sheet(f"{len(self.tables):,} contingency tables", header, rows, list(self._notes()))
        (table,), ways = self.tables, ("generative", "preventive")
        rows = [[label, _cell(table[key]), "", ""] for key, label in _OVERALL.items()]
        rows += [[label, "", *(_cell(table[f"{key}_{way}"]) for way in ways)] for key, label in _BY_LINK.items()]
        header = ["measure", "value", *(f"if {way}" for way in ways)]
        return Sheet(f"Trials with the effect: {', '.join(_spelled(self.cases[0]))}", header, rows, list(self._notes()))

    def _notes(self) -> Iterator[str]:
        several = len(self.tables) > 1
        for table in self.tables[:_ROWS_SHOWN]:
            place = f"In table {table['name']}," if several else "Here"
            yield from (f"{place} {_OVERALL[key]} is undefined: {why}." for key, why in table["undefined"].items())
        if self.left_out:
            yield f"Trials left out, because a value is missing or the effect was set: {self.left_out:,}."
        if len(self.tables) > _ROWS_SHOWN:
            yield f"The first {_ROWS_SHOWN} tables."
        if several:
            yield "Strength is given a link, under uniform priors. to_dict() and --json have every measure."
        elif self.cases[0].direction != "either":
            yield f"P(link) and the strength given a link allow only a {self.cases[0].direction} link."
        yield f"A negative delta-P, power or strength means prevention. By quadrature. Simmel {__version__}."

    def figure(self) -> "Figure":
        from simmel.views.learning.strengths import strengths_figure

        priors = {"uniform prior": 0.0, "sparse and strong": self.alpha}
        panels = [
            (
                [case.name] * (len(self.cases) > 1) + _spelled(case),
                table["power"],
                {
                    sign: {label: Link(case.counts, sign > 0).density(alpha) for label, alpha in priors.items()}
                    for sign in _drawn(table)
                },
            )
            for case, table in zip(self.cases[:_TABLES_DRAWN], self.tables, strict=False)
        ]
        some = f": the first {len(panels)} of {len(self.cases):,} tables" * (len(panels) < len(self.cases))
        return strengths_figure(f"Posterior strength, given a link{some}", panels)


def _drawn(table: dict[str, Any]) -> list[int]:
    """The sign of the likelier link, or both if neither is likelier."""
    lead = table["support_generative"] - table["support_preventive"]
    signs = DIRECTIONS[table["direction"]]
    return [sign for sign in signs if len(signs) == 1 or sign * lead > -1e-6]


def _cell(value: float | None) -> str:
    return "undefined" if value is None else f"{round(value, 4) + 0:.4f}" if abs(value) < 1000 else f"{value:,.1f}"


def _spelled(case: Case) -> list[str]:
    a, b, c, d = case.counts
    return [f"{a:,} of {a + b:,} with the cause", f"{c:,} of {c + d:,} without"]

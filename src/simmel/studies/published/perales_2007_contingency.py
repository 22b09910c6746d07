"""Ratings of how strongly a cause makes or prevents an effect, after seeing the trials of a contingency table."""

from pathlib import Path

import pandas as pd

import simmel
from simmel.studies import Findings, Measure, Run, Study, read_table

SOURCE = (
    "the appendix of Perales & Shanks (2007). Give it the columns item, framing (generative, preventive or "
    "bidirectional), a, b, c, d and human_mean, with preventive ratings negated"
)
FRAMINGS = {"generative": "generative", "preventive": "preventive", "bidirectional": "either"}
RIVALS = {"delta_p": "delta-P", "power": "power", "p_link_signed": "P(link)", "strength_averaged": "averaged strength"}


def _conditions(path: Path) -> pd.DataFrame:
    table = read_table(path, ["item", "framing", *"abcd", "human_mean"], others=True)
    numbers = {column: table.numbers(column) for column in (*"abcd", "human_mean")}
    return pd.DataFrame(numbers | {"framing": table.names("framing", FRAMINGS)}, table.texts("item"))


def _run(run: Run) -> Findings:
    rows = run.data.table("means.csv", _conditions, SOURCE)
    found = simmel.contingency(rows[list("abcd")].assign(direction=rows["framing"].map(FRAMINGS))).frame
    model = 100 * found.set_axis(rows.index)[["strength", *RIVALS]].astype(float)
    undefined = model.index[model.isna().any(axis=1)]

    def measure(name: str, items: "pd.Index[str]") -> Measure:
        variants = {label: model.loc[items, key].fillna(0) for key, label in RIVALS.items()}
        return Measure(name, rows.loc[items, "human_mean"], model.loc[items, "strength"], variants=variants)

    framed = [measure(str(name), group.index) for name, group in rows.groupby("framing", sort=False)]
    notes = [
        "The model is the strength given a link, under uniform priors, over the links that the question allowed.",
        "The signs of the ratings flatter the pooled r, so each framing is also shown on its own.",
        f"Where power is undefined it counts as 0: items {', '.join(undefined) or 'none'}.",
    ]
    return Findings([measure("strength", rows.index), *framed], notes)


STUDY = Study(
    name="perales-2007-contingency",
    title="how strongly a cause makes or prevents an effect, from a contingency table",
    citation="Perales & Shanks (2007), Psychonomic Bulletin & Review 14, 577-596, and the studies that they review.",
    run=_run,
)

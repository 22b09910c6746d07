"""The ratings of the studies by Wu, Sridhar and Gerstenberg, which share a format."""

from pathlib import Path

import pandas as pd


def ratings(column: str, path: Path) -> pd.DataFrame:
    """By person and trial. Rows with no trial are left out."""
    rows = pd.read_csv(path).dropna(subset=["trial", column]).astype({"trial": int})
    return rows.pivot_table(column, "workerid", "trial")

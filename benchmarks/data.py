"""Reading large tables, and the measures of contingency tables."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import simmel
from benchmarks.measuring import Row, duration, seconds
from simmel.core.tables import read_table

NAMES = [f"v{number}" for number in range(16)]


def truths(source):
    table = read_table(source, NAMES)
    return [table.truths(name) for name in NAMES]


def run():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 2, (1_000_000, len(NAMES))), columns=NAMES)
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder) / "rows.csv", index=False)
        for what, source in (("a CSV file", path), ("a data frame", frame)):
            time = seconds(lambda source=source: truths(source), 1)
            yield Row(f"a million rows of 16 truth values, from {what}", duration(time))
    for most in (20, 10_000_000):
        counts = rng.integers(0, most, (100, 4))
        time = seconds(lambda counts=counts: simmel.contingency(counts), 1) / len(counts)
        yield Row(f"every measure of a contingency table, with cells up to {most:,}", duration(time))

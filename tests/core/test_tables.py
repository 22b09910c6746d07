import numpy as np
import pandas as pd
import pytest

from simmel import SimmelError
from simmel.core.tables import read_table


def column(cells):
    return read_table([{"row": row, "A": cell} for row, cell in enumerate(cells)], ["A"], others=True)


@pytest.mark.parametrize(
    "cells",
    [
        [1, 0, None],
        [1.0, 0.0, np.nan],
        [True, False, pd.NA],
        ["1.0", "0,00", ""],
        ["Yes", " NO ", "NA"],
        ["TRUE", "false", "NaN"],
        ["y", "N", "None"],
        ["T", "f", "?"],
        ["Present", "absent", "n/a"],
        ["on", "OFF", " "],
    ],
)
def test_truths_however_they_are_spelled(cells):
    truths = column(cells).truths("A")
    assert truths.tolist() == [1, 0, -1]
    assert truths.dtype == np.int8


@pytest.mark.parametrize("cell", [2, -1, 0.5, "maybe", "1.01"])
def test_any_other_truth_names_row_column_and_value(cell):
    with pytest.raises(SimmelError, match=rf"row 2: A = '?{cell}'? is neither"):
        column([1, 0, cell, cell]).truths("A")


def test_texts():
    assert column([" A B ", None, "NA", "none", 3]).texts("A").tolist() == ["A B", "", "", "none", "3"]

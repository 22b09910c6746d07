import unicodedata

import numpy as np
import openpyxl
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


CLEAN = "Größe,x,do\nyes,1.5,A B\nno,-2,\n"
SEMICOLONS = "Größe;x;do\r\nYes;1,5;A B\r\nNo;-2;\r\n"
ROWS = [["Größe", "x", "do"], [True, 1.5, "A B"], [False, -2, None]]


def content(source):
    table = read_table(source, ["Größe", "x"], ["do"])
    return table.truths("Größe").tolist(), table.numbers("x").tolist(), table.texts("do").tolist()


def saved(folder, text, encoding="utf-8", name="t.csv"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        "sep=;\r\n" + SEMICOLONS,
        "Trial 3, by x;;\n;;\n" + SEMICOLONS + ";;\n\n",
        CLEAN.replace(",", "\t"),
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n").strip(),
        CLEAN.replace("B\n", "B,,,\nGröße,x,do\n"),
        '"Größe", "x", "do"\n"1", "1.5", "A B"\n0, -2',
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    assert content(saved(tmp_path, text, encoding)) == ([1, 0], [1.5, -2], ["A B", ""])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("name", ["é", "µ", "Ärger", "€", "naïve café", "°C", "x²", "ß", "Ø", "±½"])
def test_short_names_survive_decoding(tmp_path, name, encoding):
    assert read_table(saved(tmp_path, f"{name}\n1\n", encoding), [], others=True).columns == [name]


def test_files_that_were_joined_or_saved_in_another_language(tmp_path):
    table = read_table(saved(tmp_path, "\ufeffa;x\nWAHR;1\n\ufeffa;x\nfaux;2\n"), ["a", "x"])
    assert table.truths("a").tolist() == [1, 0]


@pytest.mark.parametrize("foot", ["Total;9;1,5", "Mean;3;0,5\nSD;2;0", "Average:;;0,50"])
def test_a_row_of_totals_is_not_a_case(tmp_path, foot):
    rows = "who;x;y\na;1;0,5\nb;3;0,5\nc;5;0,5\n"
    with pytest.raises(SimmelError, match=r"line 5: the row .* sums up"):
        read_table(saved(tmp_path, rows + foot), ["who", "x", "y"])
    assert len(read_table(saved(tmp_path, rows + "mean;7;0,5"), ["who", "x", "y"])) == 4


@pytest.mark.parametrize("rows", ["sum,2,a;average,4,b;sum,3,c", "mean,2,;mean,4,;mean,3,", "a,.30,;b,.34,;mean,.35,"])
def test_a_condition_may_be_named_like_a_summary(tmp_path, rows):
    assert len(read_table(saved(tmp_path, "item,x,who\n" + rows.replace(";", "\n")), ["item", "x", "who"])) == 3


def test_a_point_among_decimal_commas_may_separate_thousands(tmp_path):
    assert read_table(saved(tmp_path, "x;y\n1.430;0.5\n"), ["x", "y"]).numbers("x").tolist() == [1.43]
    with pytest.raises(SimmelError, match=r"line 2: x = '1\.430' may have a thousands"):
        read_table(saved(tmp_path, "x;y\n1.430;0,5\n950;1\n"), ["x", "y"]).numbers("x")


def test_every_kind_of_source(tmp_path):
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    frame.to_csv(tmp_path / "t.csv.gz")
    book = workbook(tmp_path, notes=[["About"]], data=[[None] * 3, ["Title"], *ROWS[:2], [None], ROWS[2]])
    listed = [{"Größe": 1, "x": "1,5", "do": ["A", "B"]}, {}, {"Größe": 0, "x": -2}]
    for source in (frame, frame.convert_dtypes(), frame.to_dict("list"), listed, book, tmp_path / "t.csv.gz"):
        assert content(source) == ([1, 0], [1.5, -2], ["A B", ""])
    assert content(saved(tmp_path, "Größe,x,do")) == ([], [], [])
    assert len(read_table([], ["x"])) == 0


def test_one_column_keeps_its_decimal_commas(tmp_path):
    assert read_table(saved(tmp_path, "My data\n\nx\n1,5\n\n2\n"), ["x"]).numbers("x").tolist() == [1.5, 2]


def test_further_columns_and_names_that_differ_only_in_case(tmp_path):
    path = saved(tmp_path, "A title\na;A;Colour;size\n0;1;red;2\n")
    assert read_table(path, ["A", "a"], others=True).truths("A").tolist() == [1]
    assert read_table(path, [], others=True).columns == ["a", "A", "Colour", "size"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\nGröße,x,od\n", "line 3: unknown column 'od'"),
        ('Größe,x,do\n1,1,"A\nB"\n\n7,1,\n', "line 5: Größe = '7'"),
        ("Title\n" + CLEAN + "1,1,\n" * 60 + "1,1,,,,4\n", "line 65 has 6 cells"),
        ("Title\n" + CLEAN + '1,1,"A\n', "line 5 opens a quotation"),
        ("Größe,,x\n1,2,3\n", "line 2 .*column 2 has no name"),
        ("1,2\n3,4\n", "no header with the columns Größe, x"),
        ("PK\3\4\0\0", "not text"),
        ("Größe,x" + "," * 20_000 + "\n1" * 20_000, "limit of 100,000,000 cells"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_named_with_their_line(tmp_path, text, message):
    with pytest.raises(SimmelError, match=message):
        content(saved(tmp_path, text))


def test_faults_in_workbooks(tmp_path):
    with pytest.raises(SimmelError, match="sheet data, row 6: x = 'ten'"):
        content(workbook(tmp_path, data=[[None], ["Title"], *ROWS, [1, "ten"]]))
    with pytest.raises(SimmelError, match=r"row 4: Größe = .*DIV/0!"):
        content(workbook(tmp_path, data=[*ROWS, ["#DIV/0!", 1]]))
    assert read_table(workbook(tmp_path, data=[*ROWS, ["#N/A", 1]]), ROWS[0]).truths("Größe").tolist() == [1, 0, -1]
    with pytest.raises(SimmelError, match="each of the sheets one, two"):
        content(workbook(tmp_path, one=ROWS, two=ROWS))
    with pytest.raises(SimmelError, match="cannot be read as a workbook"):
        content(saved(tmp_path, CLEAN, name="text.xls"))


@pytest.mark.parametrize(("cell", "message"), [("1.000", "thousands"), ("2,500", "thousands"), (1.5, "not a count")])
def test_doubtful_counts(cell, message):
    with pytest.raises(SimmelError, match=f"row 1: .*{message}"):
        column([3, cell]).counts("A", 10_000)


def test_case_and_the_storage_of_accents_do_not_matter(tmp_path):
    path = saved(tmp_path, unicodedata.normalize("NFD", "GRÖSSE,X,DO\n1,2,Größe\n"))
    assert content(path) == ([1], [2], ["Größe"])


def test_a_row_of_data_may_look_like_the_header(tmp_path):
    assert read_table(saved(tmp_path, "T,F\nT,F\nF,F\n"), ["T", "F"]).truths("T").tolist() == [1, 0]

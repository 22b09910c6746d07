import pytest

from simmel import SimmelError
from simmel.core.files import replacing
from simmel.core.tables import read_table


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "out.txt"
    with replacing(path) as draft:
        draft.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("ne")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_failed_write_names_the_file(tmp_path):
    with pytest.raises(SimmelError, match=r"cannot write .*out\.txt"), replacing(tmp_path / "no" / "out.txt") as draft:
        draft.write_text("new")


def read(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = read_table(tmp_path / "t.csv", ["body", "x"])
    return table.names("body", ["A", "B"]).tolist(), table.numbers("x").tolist()


@pytest.mark.parametrize(
    "text",
    [
        "body,x\nA,1.5\nB,-2\n",
        "\ufeffX;Body\r\n1,5;a\r\n;\r\n\N{MINUS SIGN}2;b\r\n",
        "Clip 3\n\nbody\tx\t\nA\t 1.5 \t\nB\t-2e0\t\n",
        "Unnamed: 0,body,x\n0,A,1.5\n1,B,-2\n",
        '"","body","x"\n"1","A",1.5\n"2","B",-2\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    assert read(tmp_path, text) == (["A", "B"], [1.5, -2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("body,x\nA,1\nB,NA\n", "line 3: x = 'NA'"),
        ("body,x\nA,1\nB\n", "line 3: x = ''"),
        ("body,x\nA,1,5\n", "line 2 has 3 cells"),
        ('body,x\nA,"1,234"\n', "thousands"),
        ("body;x\nA;0,5\nB;1.084,5\n", "line 3: .*thousands"),
        ("body,x\nC,1\n", "line 2: unknown body 'C'"),
        ("body,xx\nA,1\n", "did you mean 'x'"),
        ("body,x,X\nA,1,2\n", "one column 'x'"),
        ("", "no header"),
    ],
)
def test_doubtful_tables_are_refused(tmp_path, text, message):
    with pytest.raises(SimmelError, match=message):
        read(tmp_path, text)

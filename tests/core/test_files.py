import os
import stat
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import simmel
from simmel import SimmelError
from simmel.core import limits
from simmel.core.extras import EXTRAS
from simmel.core.files import check_folder, read_bytes, replacing
from simmel.core.tables import read_table

NET = 'kind = "net"\ndescription = "5°C"\n[variables]\n"Größe" = { p = 0.25 }\n'
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and permission bits")


def write(path, text):
    with replacing(path) as draft:
        draft.write_text(text)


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


@posix
def test_a_link_is_written_through_and_permissions_are_kept(tmp_path):
    (real := tmp_path / "real.txt").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link.csv").symlink_to(real)
    with replacing(link) as draft:
        draft.write_text("new")
        assert draft.suffix == ".csv" and stat.S_IMODE(draft.stat().st_mode) == 0o600
    assert link.is_symlink() and real.read_text() == "new" and stat.S_IMODE(real.stat().st_mode) == 0o640


@posix
def test_a_pipe_and_a_read_only_file_are_left_alone(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(SimmelError, match="a device or a pipe"):
        write(tmp_path / "pipe", "new")
    write(kept := tmp_path / "kept.txt", "old")
    monkeypatch.setattr(os, "access", lambda path, _: path != kept)  # the superuser may write anything
    with pytest.raises(SimmelError, match=r"kept\.txt is read-only"):
        check_folder(kept)


def test_the_next_write_clears_the_draft_of_a_killed_process(tmp_path):
    code = "import os, simmel.core.files as f\nwith f.replacing('a.txt') as draft: draft.write_text('n'); os._exit(9)"
    write(path := tmp_path / "a.txt", "old")
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path)
    assert path.read_text() == "old" and len(list(tmp_path.iterdir())) == 2
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [path] * 12, ["new"] * 12))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["new"]


def test_a_draft_may_be_a_folder(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "set") as draft:
        (draft / "inner").mkdir(parents=True)
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["net.toml", "NET.TOML", "net.toml.txt"])
def test_a_model_as_windows_saves_it(tmp_path, name, encoding):
    (tmp_path / name).write_text(NET, encoding, newline="\r\n")
    assert simmel.load(f"{tmp_path}\\{name}").content == tomllib.loads(NET)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("target = “A”", "curly quotes"),
        ("x =\xa01", "no-break"),
        ("x = [0, \N{EN DASH}9.8]", "minus sign"),
        (r'data = "C:\Users\me.csv"', "write paths with /"),
        ("fixed = True", "lower case"),
        ("beta = 0,5", "decimal point, not a comma"),
        ("A = { p = .5 }", "a digit on each side"),
        ("target = A", "needs quotes"),
    ],
)
def test_a_slip_of_typing_is_named(tmp_path, line, advice):
    (tmp_path / "a.toml").write_text(f'kind = "net"\n{line}\n', "utf-8")
    with pytest.raises(SimmelError, match=f"line 2.*{advice}"):
        simmel.load(tmp_path / "a.toml")


def test_a_missing_file_is_explained(tmp_path):
    (tmp_path / "net.toml.txt").touch()
    with pytest.raises(SimmelError, match=r"did you mean 'net\.toml\.txt'"):
        simmel.load(tmp_path / "net.toml")
    with pytest.raises(SimmelError, match="write paths with /"):
        read_table("data\trials.csv", ["x"])


@posix
def test_the_limit_holds_for_files_and_for_streams_without_a_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    (tmp_path / "a").write_bytes(bytes(10))
    (tmp_path / "b").write_bytes(bytes(11))
    assert read_bytes(tmp_path / "a") == bytes(10)
    for path in (tmp_path / "b", Path("/dev/zero")):
        with pytest.raises(SimmelError, match="larger than the limit"):
            read_bytes(path)


def test_the_advice_on_extras_names_their_packages():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))["project"]
    for extra, packages in EXTRAS.items():
        assert [wanted.partition(">")[0] for wanted in project["optional-dependencies"][extra]] == packages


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

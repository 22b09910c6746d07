"""Reading BIF: its dialects, its faults and garbage."""

import gzip
import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simmel
from simmel import SimmelError
from simmel.core import limits
from tests.nets.peer import pyagrum

PLAIN = """\
network unknown {
}
variable A {
  type discrete [ 2 ] { x, y };
}
variable B {
  type discrete [ 3 ] { u, v, w };
}
variable C {
  type discrete [ 2 ] { p, q };
}
probability ( A ) {
  table 0.25, 0.75;
}
probability ( B ) {
  table 0.5, 0.25, 0.25;
}
probability ( C | A, B ) {
  (x, u) 0.1, 0.9;
  (y, u) 0.4, 0.6;
  (x, v) 0.2, 0.8;
  (y, v) 0.5, 0.5;
  (x, w) 0.3, 0.7;
  (y, w) 0.6, 0.4;
}
"""
HEAD, ROWS = PLAIN[: PLAIN.index("  (x, u)")], PLAIN.splitlines()[18:24]
DIALECTS = {
    "bnlearn": PLAIN,
    "rows in any order": HEAD + "\n".join(ROWS[3:] + ROWS[2::-1]) + "}",
    "no commas": PLAIN.replace(",", ""),
    "no spaces": PLAIN.replace("\n", "").replace(", ", ",").replace("( ", "(").replace(" {", "{").replace(") ", ")"),
    "Windows": "\ufeff" + PLAIN.replace("\n", "\r\n").replace("  ", "\t"),
    "table": HEAD + "table .1 .2 .3 .4 .5 .6\n 9e-1 8E-01 .7 .6 .5 .4; }",
    "default": HEAD + "\n".join([*ROWS[:2], "default 0.2, 0.8;", *ROWS[3:]]) + "}",
    "probabilities first": PLAIN[PLAIN.index("probability") :] + PLAIN[: PLAIN.index("probability")],
    "pgmpy": PLAIN.replace("};", "};\n property weight = None ;\n property source = https://example.org/a ;"),
    "JavaBayes": """// An "unclosed quotation; and a } in a comment
        network "Some-Net" { //3 variables
            property "credal-set constant-density-bounded 1.1" ; }
        variable "A" { type discrete[2] { "x""y" }; property "position = (1, 2); { // " ; }
        variable "B" { /* over
            two lines */ type discrete[3] { "u" "v" "w" }; }
        variable "C" { type discrete[2] { "p" "q" }; }
        probability ( "A" ) { table 0.25 0.75 ; property "note" ; }
        probability ( "B" ) { table 0.5 0.25 0.25 ; }
        probability ( "C" "A" "B" ) { table .1 .2 .3 .4 .5 .6 .9 .8 .7 .6 .5 .4 ; }""",
}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bif")

    def load(content, name="net.bif"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return simmel.load(folder / name)

    return load


def assert_is_the_net(net, a=("x", "y")):
    assert net.parents == {"A": (), "B": (), "C": ("A", "B")}
    assert simmel.predict(net, "A").distribution == {a[0]: 0.25, a[1]: 0.75}
    see = dict(zip("AB", map(list, zip(*itertools.product(a, "uvw"), strict=True)), strict=True))
    assert simmel.predict(net, "C", see)["p"] == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], abs=1e-15)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(load, dialect):
    assert_is_the_net(load(DIALECTS[dialect]))


def test_gzip(load):
    assert_is_the_net(load(gzip.compress(PLAIN.encode()), "my.net.BIF.GZ"))


@pytest.mark.parametrize(
    "state",
    ["Asy/Patch", "<5", ">=7.5", "12+", "5-12", "(0.5_1.2]", "table", "property", "1", "é", "very high", '"a, b; }"'],
)
def test_odd_states(load, state):
    net = load(PLAIN.replace("{ x,", f"{{ {state},").replace("(x,", f"({state},"))
    assert_is_the_net(net, (state.strip('"'), "y"))


def test_what_pyagrum_writes(tmp_path):
    pyagrum.initRandom(1)
    theirs = pyagrum.fastBN("a{x|y}->c{p|q|r}<-b[3];c->d[1,4]<-a")
    pyagrum.saveBN(theirs, str(tmp_path / "net.bif"))
    expected = pyagrum.getPosterior(theirs, target="b", evs={"d": "2"}).tolist()
    found = simmel.predict(simmel.load(tmp_path / "net.bif"), "b", {"d": "2"})
    assert list(found.distribution.values()) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(y, v) 0.5, 0.5;", "", "line 18: C has no row for A=y, B=v"),
        ("(y, v)", "(x, u)", "line 22: the row of C for A=x, B=u is given twice"),
        ("(y, v)", "(y, vv)", "line 22: a row of C: unknown state of B: 'vv'; did you mean 'v'"),
        ("(y, v)", "(y)", r"line 22: a row of C must name a state of each parent \(A, B\)"),
        ("(y, v) 0.5,", "(y, v)", "line 22: expected 2 probabilities of C, but found 1"),
        ("(y, v) 0.5,", "(y, v) half,", "line 22: expected probabilities of C"),
        ("(y, v) 0.5,", "(y, v) 0.9,", "C.table: the row for A=y, B=v: sums to 1.4"),
        ("(y, v) 0.5, 0.5", "(y, v) -0.5, 1.5", "A=y, B=v: has a probability that is negative"),
        ("(y, v) 0.5, 0.5", "(y, v) NaN, NaN", "A=y, B=v: has a probability that is negative or no number"),
        ("(y, v) 0.5, 0.5", "(y, v) inf, -inf", "A=y, B=v: has a probability that is negative or no number"),
        ("(y, v) 0.5, 0.5", "(y, v) 1e308, 1e308", "A=y, B=v: sums to inf"),
        ("0.6, 0.4;", "0.6, 0.4", "line 24: expected ; after"),
        ("0.6, 0.4;", "0.6, 0.4; table 1;", "line 24: this `table` gives rows of C twice"),
        ("table 0.25, 0.75;", "", "line 12: A has no table"),
        ("table 0.25", "tabel 0.25", "line 13: expected a row, `table` or `default`"),
        ("A, B )", "A, BB )", "line 18: unknown variable 'BB'; did you mean 'B'"),
        ("A, B )", "A, A )", "line 18: C lists a parent twice"),
        ("( B )", "( A )", "line 15: A has a second probability block"),
        ("( A ) {\n  table", "( A | C ) {\n  default", "cycle: A -> C -> A"),
        ("variable B", "variable A", "line 6: the variable A is declared twice"),
        ("variable B", "varable B", "line 6: unknown BIF keyword 'varable'; did you mean 'variable'"),
        ("[ 3 ]", "[ 4 ]", "line 7: B is said to have 4 states, but lists 3"),
        ("u, v, w", "u, v, v", "line 7: B lists a state twice"),
        ("discrete [ 3 ]", "continuous", "line 7: expected `type discrete"),
        ("w };", "w }; property absent = z;", "unknown state of absent: 'z'"),
        ("w };", "w }; property state_type = integers;", "line 6: the states of B are not 'integers'"),
        ("variable B", '/* two\nlines */ variable "B', 'line 7: " is never closed'),
        ("variable B", "/*/ variable B", r"line 6: /\* is never closed"),
    ],
)
def test_a_fault_names_its_place(load, old, new, message):
    with pytest.raises(SimmelError, match=rf"net\.bif: .*{message}"):
        load(PLAIN.replace(old, new))


def test_a_file_cut_short_anywhere_is_refused(load):
    for length in range(len(PLAIN) - 1):
        with pytest.raises(SimmelError, match=r"line \d+|declares no variable"):
            load(PLAIN[:length])


@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: data[:20] + data[30:], gzip.decompress])
def test_a_damaged_gzip_is_refused(load, damage):
    with pytest.raises(SimmelError, match="cannot unzip"):
        load(damage(gzip.compress(PLAIN.encode())), "net.bif.gz")


def test_a_gzip_may_not_expand_past_the_limit(load, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000_000)
    with pytest.raises(SimmelError, match="unzipped, the file is larger than the limit of 1 MB"):
        load(gzip.compress(PLAIN.encode() + b" " * 1_000_000), "net.bif.gz")


def test_a_default_row_cannot_ask_for_a_vast_table(load):
    names = [f"v{index}" for index in range(29)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}" for name in names)
    with pytest.raises(SimmelError, match="the table of v0 passes a limit"):
        load(text + f"probability ({' '.join(names)}) {{ default 0.5 0.5; }}")


@pytest.mark.parametrize("piece", ["{", "}", "{}", "/*", '"', '""', " ", "a", "a ", "(", ";", "variable ", "network{"])
def test_long_garbage_ends(load, piece):
    for start in ("", "variable A {", HEAD):
        with pytest.raises(SimmelError):
            load(start + piece * 50_000 + "!}")


PIECES = st.sampled_from(
    [*'{}()[];,|"\n -', "//", "/*", "*/", "table ", "default ", "property ", "A", "x", "1e999", "0"]
)


@settings(max_examples=400)
@given(
    st.sampled_from(list(DIALECTS.values())),
    st.lists(st.tuples(st.integers(0, 600), st.integers(0, 12), PIECES | st.text(max_size=3)), min_size=1, max_size=3),
)
def test_a_mangled_file_is_refused_or_is_a_net(load, text, edits):
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    try:
        net = load(text)
    except SimmelError as error:
        assert "net.bif: " in str(error)
    else:
        assert all(sum(shares.values()) == pytest.approx(1) for shares in simmel.infer(net).posterior.values())

"""Generated and mutated maps, legends and paths: each is refused, or read as a plain second reading has it.

`python -m tests.minds.test_fuzzed_maps 100000` runs more.
"""

import collections
import random
import re
import sys

import pytest

import simmel

WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
REAL = ["A...B\n.##..\n..S..", "S~~~A\n..w..", "A#...\n.#.W.\n.#.W.\n...S.", "#####\n#S A#\n#####", "S\n.\nA"]
ODD = [*" \t\n\r#.SAsawW~?0,é\0", "\r\n", "\n\n", *"\xa0\u200b\ufeff\u0410\u0405\uff37\u0301\u2028\x0c\ud800\U0001f600"]
LEGENDS = [
    {"W": {"type": "wall"}},
    {"~": {"terrain": "mud"}},
    {" ": {}},
    {"w": {"type": "glass"}},
    {"?": {"name": "A"}},
]
BAD_LEGENDS = [{"WW": {}}, {"": {}}, {"W": "wall"}, {"W": {"type": "Wall"}}, {1: {}}, {"\t": {}}, {"W": None}]
BAD_STEPS = [None, [1], [1, 2, 3], [True, 0], [0.5, 1], [-1, 0], [10**30, 0], "", "u", 3, {"move": None}, {1: 2}, b"up"]


def generated(rng):
    width, height = rng.randint(1, 6), rng.randint(2, 5)
    cells = rng.choices(".#WZ~", [14, 3, 1, 1, 0.3], k=width * height)
    for letter, place in zip("SA", rng.sample(range(len(cells)), 2), strict=True):
        cells[place] = letter
    return "\n".join("".join(cells[row * width :][:width]) for row in range(height))


def mutated(text, rng):
    for _ in range(rng.choice([0, 0, 1, 1, 2, 4])):
        at, odd, rows = rng.randrange(len(text) + 1), rng.choice(ODD), text.split("\n")
        text = rng.choice(
            [
                text[:at] + odd + text[at:],
                text[:at] + odd + text[at + 1 :],
                text[:at] + text[at + 1 :],
                text.replace("\n", rng.choice(["\r\n", "\r", "\n\n", " \n", "\t\n"])),
                "\n" + "\n".join(rng.choice(["  ", "\t"]) + row for row in rows) + "\n  ",
                "\n" + "\n".join("    " + row for row in rows) + "\n",
                "\n".join(" " * rng.randrange(2) + row for row in rows),
                rng.choice([text.lower(), text.replace("W", "w"), text.replace("W", "\uff37"), "\t".join(text)]),
            ]
        )
    return text


def drawn(text, legend):
    """The cells as an editor shows them, but for a row that follows the quotes. None if they make no rectangle."""
    lines = [line for line in re.split("[\n\r\x0c\u2028]", text) if line.strip()]
    if len(lines) > 1 and text[0].strip():
        lines[0] = re.match(r"\s*", lines[1])[0] + lines[0]
    spans = {re.search(r"\S(.*\S)?", line).span() for line in lines}
    if len(spans) != 1:
        return None
    ((left, right),) = spans
    outside = [line[left - 1 : left + 1] for line in lines if left] + [line[right - 1 : right + 1] for line in lines]
    if " " in legend and any(" " in pair and "#" not in pair for pair in outside):
        return None
    return {(x, y): mark for y, line in enumerate(lines) for x, mark in enumerate(line[left:right])}


def walked(cells, legend, rng):
    """Some steps from S, written in any way, and the cells that they pass. None for those if a step is wrong."""
    free = {c for c, mark in cells.items() if mark != "#" and "type" not in legend.get(mark, {})}
    passed, path = [next((cell for cell, mark in cells.items() if mark == "S"), (0, 0))], []
    for way, (dx, dy) in rng.choices(list(WAYS.items()), k=rng.randrange(8)):
        if (cell := (passed[-1][0] + dx, passed[-1][1] + dy)) in free or rng.random() < 0.03:
            path.append(rng.choice([way, way, way, way.upper(), f" {way}", list(cell), {"move": way, "cell": cell}]))
            passed.append(cell)
    if rng.random() < 0.05:
        return [*path, rng.choice(BAD_STEPS)], None
    joined = all(isinstance(step, str) for step in path) and rng.random() < 0.5
    return rng.choice([" ", ",", ", ", "\r\n"]).join(path) if joined else path, passed if free >= {*passed} else None


def check(seed):
    rng = random.Random(seed)
    text = mutated(rng.choice(REAL) if seed % 2 else generated(rng), rng)
    legend = {key: value for own in LEGENDS if rng.random() < 0.5 for key, value in own.items()}
    bad_legend = rng.choice(BAD_LEGENDS) if rng.random() < 0.02 else {}
    legend = {} if rng.random() < 0.3 else legend
    cells = drawn(text, legend)
    path, passed = walked(cells or {}, legend, rng)
    content = {"kind": "agent", "map": text, "goals": ["A"]} | ({"legend": legend | bad_legend} if legend else {})
    try:
        model = simmel.load(content)
        simmel.infer(model, path=path, workers=1)
    except simmel.SimmelError as error:
        str(error).encode()
        marks = list((cells or {}).values())
        sound = passed and marks.count("S") == 1 and "A" in marks and set(marks) <= {*".#SABZ", *legend}
        excuses = "no hypothesis explains|can be reached|is not indented|space at its edge"
        assert not sound or bad_legend or re.search(excuses, str(error)), (content, path)
        return "refused"
    assert cells, content
    assert passed, (content, path)
    replay = model.watching(path).replay() if len(passed) > 1 else None
    layout = model.variant.setting.grid.map
    assert {(x, y): layout.characters[c] for y, row in enumerate(layout.labels) for x, c in enumerate(row)} == cells
    assert replay is None or replay.cells.tolist() == list(map(list, passed)), (content, path)
    marks = set(cells.values())
    assert not ({"\u0410", "A"} <= marks or "\u0405" in marks or ("\uff37" in marks and "W" in {*marks, *legend}))
    return "read"


def test_no_input_is_misread_or_gives_a_traceback():
    counts = collections.Counter(map(check, range(600)))
    assert min(counts["read"], counts["refused"]) > 100


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"map": "\n  A..\n.S."}, "row 2 is not indented as row 1 is"),
        ({"map": " SA\n ..", "legend": {" ": {}}}, "row 1 has a space at its edge"),
        ({"map": "S.\n  \n.A", "legend": {" ": {}}}, "row 2 has a space at its edge"),
        ({"map": "SA#\n #.#", "legend": {" ": {}}}, "row 2 is not indented"),
        ({"map": "SwA", "legend": {"W": {"type": "wall"}}}, "row 1, column 2: 'w' is not 'W'"),
        ({"map": "AS\u0410"}, r"row 1, column 3: '\\u0410' is not 'A'"),
        ({"map": "SA" + "." * 3_999_999}, "4,000,001 cells, and the limit is 4,000,000"),
        ({"path": ["left", None]}, r"step 2: is None; .* write \{\}"),
        ({"path": [{"move": None}]}, "step 1: is .*; leave out what was not seen"),
        ({"path": [[2, 0]]}, "The start is not a step"),
        ({"path": [[True, 0]]}, "whole numbers from 0"),
        ({"goals": ["help"]}, "help needs a second agent, such as other ="),
    ],
    ids=lambda given: str(given)[:30].encode("ascii", "replace").decode(),
)
def test_what_could_be_read_in_two_ways_is_refused(changes, message):
    with pytest.raises(simmel.SimmelError, match=message):
        simmel.load({"kind": "agent", "map": "A.S", "goals": "A"} | changes)


if __name__ == "__main__":
    print(collections.Counter(map(check, range(int(sys.argv[1])))))

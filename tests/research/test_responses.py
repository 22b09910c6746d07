import csv
import json
from collections import Counter

import pandas as pd
import pytest

import simmel
from simmel import SimmelError
from simmel.research.responses.layout import Layout
from simmel.research.responses.reading import read_responses

ITEMS = ["clip01", "clip02", "clip03"]
PRIVATE = {"IPAddress": "10.1.2.3", "RecipientLastName": "Quibble", "RecipientEmail": "q@example.org"}


def read(source, **layout):
    return read_responses(source, ITEMS, Layout(**layout))


def triples(found):
    return sorted(found.rows[["person", "item", "response"]].itertuples(index=False, name=None))


def reasons(found):
    return Counter(row["reason"] for row in found.dropped)


def written(path, rows, encoding="utf-8", **form):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **form).writerows(rows)
    return path


@pytest.mark.parametrize("name", ["jspsych8.csv", "jspsych8.json"])
@pytest.mark.parametrize("item", [None, "stimulus"])
def test_real_jspsych_exports(shared, name, item):
    found = read(shared / "exports" / name, item=item)
    assert triples(found) == [("007", "clip01", "83"), ("007", "clip02", "50")]
    assert found.rows["time"].tolist() == ["1430", "200"]
    assert reasons(found) == {
        "not the task: html-keyboard-response": 1,
        "not the task: survey-text": 1,
        "no response": 1,
    }
    assert "1 of the responses are where the slider started. They are kept." in found.notes


def trials(*rows):
    return [{"trial_type": "video-slider-response", "trial_index": at, **row} for at, row in enumerate(rows)]


def test_a_folder_has_a_file_for_each_person_whatever_their_columns(tmp_path):
    (tmp_path / "ann.json").write_text(json.dumps(trials({"stimulus": ["v/Clip01.MP4?x=1", "b.webm"], "response": 5})))
    header = ["response", "trial_index", "stimulus", "trial_type", "picture"]
    rows = [["7", 0, '<video src="a/clip02.mp4">\n</video>', "html-slider-response", ""]]
    rows += [["3", 1, "<p>How old are you?</p>", "html-slider-response", "A" * 200_000]]
    written(tmp_path / "007.csv", [header, *rows], quoting=csv.QUOTE_ALL)
    (tmp_path / "quit.json").write_text(json.dumps(trials({"trial_type": "preload"})))
    with pytest.raises(SimmelError, match="types html-slider-response and video-slider-response; choose one"):
        read(tmp_path)
    found = read(tmp_path, keep={"trial_type": "html-slider-response"})
    assert triples(found) == [("007", "clip02", "7")]
    assert triples(read(tmp_path / "ann.json")) == [("ann", "clip01", "5")]


def test_json_within_cells_and_several_people_in_one_file(tmp_path):
    runs = [trials({"item": "clip01", "response": {"Q0": value}}) for value in (4, "6")]
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, runs)))
    assert triples(read(tmp_path / "all.jsonl", response="response.Q0")) == [
        ("all 1", "clip01", "4"),
        ("all 2", "clip01", "6"),
    ]


def qualtrics(labels):
    real, preview, yes, no = ("IP Address", "Survey Preview", "True", "False") if labels else "0110"
    names = [
        "StartDate",
        "Status",
        "Finished",
        "ResponseId",
        *PRIVATE,
        "clip01_1",
        "Q2_1",
        "Q7",
        "clip01_Page Submit",
        "age",
    ]
    texts = [*names[:7], "How much,\nif at all?", "Watch clip02.mp4. Did A cause it?", "And this?", "Timing", "Age"]
    cases = [(real, yes, "R_1", 10, 20, 30), (preview, yes, "R_2", 1, 1, 1), (real, no, "R_3", 2, "", "")]
    cases += [(real, yes, "R_4", -99, 40, "")]
    rows = [["2020-01-01 08:00:00", *case[:3], *PRIVATE.values(), *case[3:], 2.5, 31] for case in cases]
    return [names, texts, [json.dumps({"ImportId": name}) for name in names], *rows]


def legacy():
    _, texts, _, *rows = qualtrics(labels=False)
    head = [[*(f"V{n}" for n in range(1, 8)), *qualtrics(labels=False)[0][7:]]]
    head += [["ResponseID", "Status", "Finished", "StartDate", "IPAddress", "Name", "EmailAddress", *texts[7:]]]
    return [[*row, ""] for row in head + [[row[3], *row[1:3], row[0], *row[4:]] for row in rows]]


@pytest.mark.parametrize(
    ("rows", "form"),
    [
        (qualtrics(labels=False), {}),
        (qualtrics(labels=True), {"encoding": "utf-16", "delimiter": "\t"}),
        ([row for at, row in enumerate(qualtrics(labels=True)) if at != 2], {}),
        (legacy(), {"encoding": "utf-8-sig"}),
    ],
)
def test_qualtrics_exports(tmp_path, rows, form):
    found = read(path := written(tmp_path / "export.csv", rows, **form), missing=-99)
    assert triples(found) == [("R_1", "clip01", "10"), ("R_1", "clip02", "20"), ("R_4", "clip02", "40")]
    assert found.rows["time"].tolist()[0] == "2.5"
    assert reasons(found) == {"a preview, a test or spam": 1, "the survey was not finished": 1, "no response": 1}
    assert "These columns name no item, and were not read: Q7, age." in found.notes
    assert ("R_1", "clip03", "30") in triples(read(path, columns={"Q7": "clip03"}))
    by_mail = read(path, person="EmailAddress" if "V1" in rows[0] else "RecipientEmail")
    for one in (found, by_mail):
        assert not any(value in f"{one.rows.to_csv()}{one.notes}{one.dropped}" for value in PRIVATE.values())


def test_names_may_be_written_as_words_unless_that_leaves_a_doubt():
    wide = {"Participant Id": ["a"], "Left Twice": [1], "clip 1": [2]}
    found = read_responses(wide, ["left_twice", "clip1", "clip-1"], Layout())
    assert triples(found) == [("a", "clip1", "2"), ("a", "left_twice", "1")]
    with pytest.raises(SimmelError, match="matches no stimulus"):
        read_responses({"item": ["a b"], "response": [1]}, ["a_b", "a-b"], Layout())


@pytest.mark.parametrize("more", [{}, {"start_date": "2024-05-01", "status": 1}])
def test_an_id_of_each_response_is_not_a_person(more):
    rows = [{"worker_id": who, "item": item, "rating": 5} for who in "ab" for item in ITEMS]
    found = read(pd.DataFrame(rows).assign(response_id=range(6), **more))
    assert triples(found) == [(who, item, "5") for who in "ab" for item in ITEMS]


@pytest.mark.parametrize("first", ["", "NA"])
def test_a_first_person_without_a_date_is_not_a_header(tmp_path, first):
    rows = [["StartDate", "ResponseId", "clip01"], [first, "R_1", 5], ["2024-05-01", "R_2", 6]]
    assert triples(read(written(tmp_path / "a.csv", rows))) == [("R_1", "clip01", "5"), ("R_2", "clip01", "6")]


def test_long_and_wide_tables_agree(tmp_path):
    (tmp_path / "long.csv").write_text("Pilot;;\nParticipant;Clip;Rating\n007;clip01;1\n007;CLIP02;2\n7;clip01;3\n")
    (tmp_path / "wide.csv").write_text("subject,clip01,clip02\n007,1,2\n7,3,NA\n")
    wanted = [("007", "clip01", "1"), ("007", "clip02", "2"), ("7", "clip01", "3")]
    assert triples(read(tmp_path / "long.csv")) == triples(read(tmp_path / "wide.csv")) == wanted


@pytest.mark.parametrize(
    ("text", "place"),
    [("person,item,response\na,clip01,1\na,clip04,2\n", "line 3"), ("clip01,clip04\n1,2\n", "line 2")],
)
def test_an_item_that_matches_no_stimulus_is_an_error_unless_it_is_dropped(tmp_path, text, place):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(SimmelError, match=f"a.csv, {place}.*matches no stimulus: unknown item 'clip04'; did you mean"):
        read(path)
    assert reasons(read(path, drop="unmatched")) == {"'clip04' matches no stimulus": 1}


@pytest.mark.parametrize(
    ("text", "layout", "message"),
    [
        ("a,b\n1,2\n", {}, "has neither the columns item and response"),
        ("item,rating,choice\nclip01,1,2\n", {}, "in rating or choice"),
        ("item,rating\nclip01,1\n", {"response": "ratng"}, "did you mean 'rating'"),
        ("person,item,rating\n,clip01,1\n", {}, "line 2: the person is blank"),
        ("item,rating\nclip01,\n", {}, r"none is left to fit \(no response: 1\)"),
        ("item,rating\n", {}, "none is left"),
        ("clip01_1,clip01_2\n1,2\n", {}, "both about clip01"),
        ("item,rating\nclip01,k\n", {"options": {"f": True}}, "line 2: unknown option 'k'"),
    ],
)
def test_bad_tables(tmp_path, text, layout, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(SimmelError, match=message):
        read(tmp_path / "a.csv", **layout)


def test_simulated_responses_do_not_replace_an_export(tmp_path):
    rows = pd.DataFrame({"person": ["a"], "item": ["clip"], "response": [1]})
    for form in ("long", "wide"):
        simmel.write_responses(rows, tmp_path / "simulated.csv", form)
    (real := tmp_path / "real.csv").write_text("subject,item,rating\n7,clip,50\n")
    with pytest.raises(SimmelError, match="real responses"):
        simmel.write_responses(rows, real)
    assert real.read_text().endswith("7,clip,50\n")

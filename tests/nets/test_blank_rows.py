"""Rows of evidence in which some cells are blank."""

import math

import pytest

import simmel


@pytest.mark.parametrize("query", [simmel.predict, simmel.infer])
def test_a_blank_cell_was_not_seen(query):
    net = simmel.example("sprinkler")
    rows = query(net, "rain", see={"sprinkler": [None, True, math.nan], "wet": [True, True, None]})
    alone = [simmel.predict(net, "rain", see=see) for see in ({"wet": True}, {"wet": True, "sprinkler": True}, {})]
    found = rows.distribution if query is simmel.predict else rows.posterior["rain"]
    assert found["true"] == pytest.approx([answer.probability for answer in alone])


def test_a_blank_that_could_be_a_state_is_refused():
    net = simmel.load({"kind": "net", "variables": {"harm": {"p": {"None": 0.9, "Mild": 0.1}}}})
    with pytest.raises(simmel.SimmelError, match="could be its state 'None'"):
        simmel.predict(net, "harm", see={"harm": ["Mild", math.nan]})

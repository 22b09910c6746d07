"""The models of learning that are shipped as examples, against closed forms and brute force."""

import csv
import itertools
import math

import numpy as np
import pytest
from scipy import stats

import simmel
from simmel.examples import example_path


def chances(name, target, **do):
    return simmel.predict(simmel.example(name), target, do=do, method="exact", workers=1).to_dict()["distribution"]


def test_number_words_are_learned_in_stages():
    """A word for sets of n gains heard x P(n) x the information in a word, against its prior odds."""
    information = stats.entropy([0.775, *[0.025] * 9], [0.1] * 10)
    shares = np.arange(1, 11) ** -2.0 / (np.arange(1, 11) ** -2.0).sum()
    found = {heard: chances("number-words", "knower", heard=heard) for heard in (1, 15, 40, 80, 300)}
    assert [max(own, key=own.get) for own in found.values()] == ["none", "one", "two", "three", "counting"]
    gains, odds = np.exp(80 * shares * information), 0.001 / 0.997
    counting = 1e-20 * gains[1:].prod() * (1 + odds) ** 2 / (odds**2 * gains[1:3].prod())
    assert found[80]["counting"] / found[80]["three"] == pytest.approx(counting, rel=1e-6)


def test_a_theory_of_causality_is_learned_before_any_one_system():
    names, systems = ["press", "light", "sound"], {}
    with example_path("causality").with_suffix(".csv").open() as file:
        for row in csv.DictReader(file):
            systems.setdefault(row["system"], []).append([int(row[name]) for name in names])

    def evidence(allowed, rows):
        choices = (np.reshape(bits, (3, 3)) for bits in itertools.product(*(range(1 + a) for a in allowed.flat)))
        graphs = [graph for graph in choices if not np.linalg.matrix_power(graph, 3).any()]
        off = [np.array([0.6, 0.9, 0.9]) * 0.1 ** (rows @ graph) for graph in graphs]
        return np.mean([np.where(rows, 1 - own, own).prod() for own in off])

    weights = {
        (up, down, across): math.prod(
            evidence(np.array([[0, down, down], [up, 0, across], [up, across, 0]]), np.array(rows))
            for rows in systems.values()
        )
        for up, down, across in itertools.product((0, 1), repeat=3)
    }
    uncaused = sum(weight for laws, weight in weights.items() if not laws[0]) / sum(weights.values())
    answer = simmel.learn(simmel.example("causality"))
    assert 1 - 2 * answer.shared["event->action"]["mean"] == pytest.approx(uncaused)
    assert uncaused > 0.95 > max(answer.system(name).graphs(1)[0]["probability"] for name in systems)


@pytest.mark.parametrize("plausible", [0.05, 0.9])
def test_categories_transfer_as_far_as_a_mechanism_is_plausible(plausible):
    """After the first effect, A and B are one kind at odds of 2 to 1. Afresh, the odds are even."""
    together = plausible * 2 / 3 + (1 - plausible) / 2
    found = chances("category-transfer", "second(B)", plausible=plausible)
    assert found["true"] == pytest.approx(together + (1 - together) / 2)


@pytest.mark.parametrize(("delay", "expected", "believed"), [(0.3, 0.3, True), (4, 0.3, False), (4, 4, True)])
def test_a_delay_counts_against_a_link_unless_it_is_expected(delay, expected, believed):
    link, background = stats.gamma(2, scale=expected / 2), stats.expon(scale=10)
    odds = (link.pdf(delay) * background.sf(delay) / background.pdf(delay) + link.sf(delay)) ** 3
    found = chances("delays", "link", delay=delay, expected=expected)["true"]
    assert found == pytest.approx(odds / (1 + odds)) and (found > 0.5) == believed

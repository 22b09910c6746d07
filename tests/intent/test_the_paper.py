"""The paper's scenario, against values that were enumerated apart from the product."""

import functools

import pytest
from scipy.optimize import brentq

import simmel
from simmel.studies.published.goodman_2009_cause_and_intent import CAUSAL, SOCIAL, Case, judge

ORACLE = {
    "2a": (0.161916, 0.161916, 0.195638, 0.480530, 0),
    "2b": (0.240964, 0.240964, 0.277108, 0.240964, 0),
    "2c": (0.522624, 0.092228, 0.111436, 0.273712, 0),
    "causal only, doubtful B": (0.642722, 0.113422, 0.130435, 0.113422, 0),
    "beta 1.5": (0.120465, 0.120465, 0.188604, 0.570467, 0),
    "beta 1.5, doubtful B": (0.436978, 0.077114, 0.120732, 0.365176, 0),
    "beta 2, doubtful B": (0.344971, 0.060877, 0.132418, 0.461733, 0),
    "OR and AND share a weight": (0.244617, 0.244617, 0.147782, 0.362985, 0),
    "the same, causal only": (0.325203, 0.325203, 0.186992, 0.162602, 0),
    "AND's strength for each link": (0.180151, 0.180151, 0.217672, 0.422025, 0),
    "background cause 0.05": (0.163325, 0.163325, 0.192043, 0.477202, 0.004105),
    "C is surely wanted": (0.148589, 0.148589, 0.181904, 0.520919, 0),
    "any of A, B, C may be wanted": (0.227681, 0.227681, 0.239679, 0.304959, 0),
}
OPTIONS = ("A only", "B only", "A or B", "A and B", "neither")
FIGURE_3 = {
    0.01: 0.028488,
    0.05: 0.122757,
    0.15: 0.273712,
    0.25: 0.362985,
    0.5: 0.480530,
    0.75: 0.538677,
    0.95: 0.567596,
}
WANTS = {"C or nothing": ["C"], "C for sure": {"C": 1}, "any": ["A", "B", "C"]}
FORMS = {"full": {}, "halved": {"weight": 0.5}, "each link": {"noisy_links": 2}}


@functools.cache
def report():
    return simmel.replicate("goodman-2009-cause-and-intent")


def row(name):
    return next(row for rows in report().to_dict()["tables"].values() for row in rows if row["case"] == name)


@pytest.mark.parametrize("case", ORACLE)
def test_each_reading(case):
    assert [row(case)[option] for option in OPTIONS] == pytest.approx(ORACLE[case], abs=1e-6)


def test_figure_3_and_what_the_actor_wants():
    assert {prior: row(f"{SOCIAL} {prior}")["A and B"] for prior in FIGURE_3} == pytest.approx(FIGURE_3, abs=1e-6)
    assert row("2a")["wants C"] == pytest.approx(0.855732, abs=1e-6)


def test_where_both_overtakes_a_alone():
    def lead(prior):
        bets = judge(Case(SOCIAL, prior)).bets
        return bets["A and B"] - bets["A only"]

    assert brentq(lead, 0.2, 0.3, xtol=1e-8) == pytest.approx(0.252030, abs=1e-6)


def test_the_chance_of_doing_both_under_each_structure():
    """With the outcome unseen, the posterior over the uniform prior is in proportion to it."""
    theory = simmel.load(simmel.example("cause-and-intent").content)
    found = simmel.learn(theory, [{"A": 1, "B": 1, "C": None, "do": "A B"}]).structures
    chances = {"A -> C": 0.168443, "B -> C": 0.168443, "A or B -> C": 0.176979, "A and B -> C": 0.499903}
    chances["no relation"] = 0.072329
    assert {name: p * sum(chances.values()) for name, p in found.items()} == pytest.approx(chances, abs=1e-6)


def both_figures_hold(wants, form, beta, **parameters):
    a, c = (
        judge(Case(SOCIAL, prior, FORMS[form] | parameters, {"wants": WANTS[wants], "beta": beta})).bets
        for prior in (0.5, 0.15)
    )
    return (max(a, key=a.get), max(c, key=c.get)) == ("A and B", "A only")


@pytest.mark.parametrize(
    ("wants", "form", "least", "most"),
    [
        ("C or nothing", "full", 0.13, 1.69),
        ("C or nothing", "halved", 0.63, 2.41),
        ("C or nothing", "each link", 0.31, 1.87),
        ("C for sure", "full", 0.08, 1.55),
        ("C for sure", "halved", 0.49, 2.33),
        ("C for sure", "each link", 0.21, 1.75),
        ("any", "full", 0.14, 20),
        ("any", "each link", 0.70, 20),
    ],
)
def test_the_range_of_beta_in_which_figures_2a_and_2c_hold(wants, form, least, most):
    found = [both_figures_hold(wants, form, beta) for beta in (least - 0.01, least, most, most + 0.01)]
    assert found == [False, True, True, most == 20]


@pytest.mark.parametrize("leak", [0.01, 0.1])
@pytest.mark.parametrize(("wants", "least", "most"), [("C or nothing", 0.13, 1.69), ("C for sure", 0.08, 1.55)])
def test_a_background_cause_moves_that_range_by_one_step_at_most(wants, least, most, leak):
    betas = (least - 0.02, least + 0.01, most - 0.01, most + 0.02)
    assert [both_figures_hold(wants, "full", beta, leak=leak) for beta in betas] == [False, True, True, False]


def test_other_bounds_on_beta():
    assert not any(both_figures_hold("any", "halved", beta) for beta in (0.1, 1, 3, 20))
    before, after = (judge(Case(SOCIAL, 0.5, actor={"beta": beta})).bets["A and B"] for beta in (1.09, 1.10))
    assert before < 0.5 < after
    highest = judge(Case(SOCIAL, 0.5, actor={"wants": WANTS["any"], "beta": 20})).bets["A and B"]
    assert round(highest, 3) == 0.375


def test_an_actor_who_does_not_know_teaches_nothing():
    assert [row("actor does not know")[option] for option in OPTIONS] == pytest.approx(ORACLE["2b"], abs=1e-6)


def test_the_gate_is_all_or_nothing():
    assert [row(f"gated-encoding {p}")["A and B"] for p in (0.19, 0.5, 0.95)] == pytest.approx([0.480530] * 3, abs=1e-6)
    assert row("gated-encoding 0.18")["A and B"] == pytest.approx(row(f"{CAUSAL} 0.18")["A and B"])


def test_only_the_child_over_imitates():
    actions = {who: row(who)["best action"] for who in ("child", "adult", "chimpanzee")}
    assert actions == {"child": "A and B", "adult": "A", "chimpanzee": "A"}
    assert row("causal only, doubtful B")["best action"] == "A and B"


def test_the_report_agrees_with_every_claim_and_draws(tmp_path):
    assert [measure["rmse"] for measure in report().measures.values()] == [0, 0, 0]
    assert len(report().plot(tmp_path / "figures.png").axes) == 8

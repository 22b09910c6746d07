"""Learning laws of force: against closed forms, enumeration, and paths that the engine did not make."""

import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.stats import norm
from typer.testing import CliRunner

import simmel
from simmel.cli.app import app
from simmel.induction.forces.chains import draw
from simmel.induction.forces.refining import Fit
from simmel.studies import Run
from simmel.studies.published import ullman_2018_learning_physics as study

NOISE = 0.01


def puck(x, y, kind, **more):
    return {"circle": 0.2, "position": [x, y], "kind": kind, "mass": 1} | more


PAIR = {"duration": 2, "material": {"friction": 0}, "bodies": {"A": puck(0, 0, "red"), "B": puck(2, 0, "blue")}}


def theory(scene=PAIR, **more):
    given = {"kind": "theory", "over": "forces", "senses": {"position": NOISE}}
    return simmel.load(given | ({} if "scenes" in more else {"scene": scene}) | more)


def learn(model, data=None, **more):
    return simmel.learn(model, data, **{"samples": 400, "workers": 1} | more)


def passing(strength=-1.0, mass=2.0, times=None, seed=0):
    """Two pucks that pass each other, by SciPy's integrator."""

    def rates(_, state):
        offset = state[2:4] - state[:2]
        force = strength * offset / np.linalg.norm(offset) ** 3
        return [*state[4:], *force, *(-force / mass)]

    times = np.arange(90) / 30 if times is None else times
    path = solve_ivp(rates, (0, 3), [0, 0, 2.5, 0.9, 1.5, 0, -0.3, 0], t_eval=times, rtol=1e-9, atol=1e-9).y
    places = path[:4].T.reshape(-1, 2) + np.random.default_rng(seed).normal(0, NOISE, (2 * len(times), 2))
    return pd.DataFrame(
        {"time": times.repeat(2), "body": ["A", "B"] * len(times), "x": places[:, 0], "y": places[:, 1]}
    )


def assert_near(answer, name, truth, within):
    found = answer.strengths[name]
    assert abs(found["mean"] - truth) < 4 * found["sd"] < within


@pytest.fixture(scope="module")
def repelled():
    return learn(theory(horizon=1.5), passing())


def test_a_force_and_a_mass_are_recovered_from_another_integrators_paths(repelled):
    assert repelled.laws["force_blue_red"]["repulsion"] == 1
    assert repelled.laws["pull"]["none"] > 0.95
    assert repelled.exists["repulsion"] == pytest.approx(1)
    assert_near(repelled, "force_blue_red", -1, 0.3)
    assert_near(repelled, "mass_blue", 2, 1.2)
    assert repelled.strengths["force_blue_red"]["guess"] < -0.3
    assert "warning" not in repelled.to_dict()


def test_a_pull_has_the_posterior_of_bayesian_regression():
    times, scale, noise = np.arange(15) / 30, 0.5, 0.02
    places = np.outer(times**2 / 2, [0.9, -0.4]) + np.random.default_rng(1).normal(0, noise / 2, (15, 2))
    rows = pd.DataFrame({"time": times, "body": "A", "x": places[:, 0], "y": places[:, 1]})
    scene = {"duration": 1, "bodies": {"A": puck(0, 0, "red")}}
    answer = learn(theory(scene, senses={"position": noise}, scales={"pull": scale}), rows, samples=4000)
    line = np.column_stack([times * 0 + 1, times])
    bend = (times**2 / 2 - line @ np.linalg.lstsq(line, times**2 / 2)[0]) / noise
    fitted, error = bend @ places / noise / (bend @ bend), 1 / np.linalg.norm(bend)
    odds = 0.3 / 0.7 * np.prod(norm.pdf(fitted, 0, math.hypot(error, scale)) / norm.pdf(fitted, 0, error))
    assert 0.2 < odds / (1 + odds) < 0.9
    assert answer.laws["pull"]["pull"] == pytest.approx(odds / (1 + odds), abs=0.03)
    drawn = answer.values["pull_x"]
    assert drawn[drawn != 0].mean() == pytest.approx(fitted[0] * scale**2 / (scale**2 + error**2), abs=0.04)


def test_the_chains_agree_with_weighting_draws_from_the_prior():
    random, count = np.random.default_rng(0), 400_000
    bodies = {"A": puck(0, 0, "red"), "B": puck(1, 0, "red"), "C": puck(2, 0, "blue")}
    scene = {"duration": 1, "bodies": bodies, "regions": {"mud": {"circle": 1, "position": [0, 0]}}}
    model = theory(scene, exists={"pull": 0, "attraction": 0.3}, scales={"mass": 0})
    assert model.space.parameters == ["force_blue_red", "force_red_red", "roughness_mud"]
    attract, repel, rough = random.random((3, count)) < np.array([[0.3], [0.5], [0.5]])
    signs = np.where(attract & repel, random.choice([-1, 1], (2, count)), 1 * attract - repel)
    prior = (np.vstack([signs, rough]) * (random.random((3, count)) < 0.6) * abs(random.normal(size=(3, count)))).T
    precision = np.array([[9, 7, 1], [7, 9, 0], [1, 0, 4.0]])
    shift = precision @ [0.9, -0.2, 0.5]
    weights = np.exp(prior @ shift - ((prior @ precision) * prior).sum(axis=1) / 2)
    draws = draw(model.space, model.hierarchy, Fit(np.pad(precision, (0, 1)), np.pad(shift, (0, 1)), None), 0, 4000)[0]
    for column, sign in itertools.product(range(3), (-1, 1)):
        expected = np.average(np.sign(prior[:, column]) == sign, weights=weights)
        assert np.mean(np.sign(draws[:, column]) == sign) == pytest.approx(expected, abs=0.03)
    exists = np.average([attract, repel, rough], axis=1, weights=weights)
    assert model.hierarchy.exists(draws).mean(axis=0)[[0, 1, 3]] == pytest.approx(exists, abs=0.03)


def test_gaps_and_uneven_times_are_used():
    random = np.random.default_rng(2)
    rows = passing(times=np.sort(random.uniform(0, 3, 120)))
    rows = rows[(random.random(len(rows)) > 0.3) & ~(rows["time"].between(2.2, 2.5) & (rows["body"] == "B"))].copy()
    rows.iloc[5, 2] = np.nan
    answer = learn(theory(horizon=1.5), rows)
    assert_near(answer, "force_blue_red", -1, 0.4)
    assert answer.to_dict()["rows_used"] > 0.85 * len(rows)


def test_velocities_sharpen_the_answer_and_units_do_not_matter():
    def pixels(scale):
        bodies = {"A": puck(0, 0, "red", circle=0.2 * scale, velocity=[2 * scale, 0])}
        return {
            "duration": 2,
            "bodies": bodies,
            "regions": {"mud": {"box": [2 * scale] * 2, "position": [2 * scale, 0]}},
        }

    true = pixels(1) | {"kind": "scene", "gravity": [0, 0], "step": 0.02}
    rows = simmel.simulate(simmel.load(true), do={"mud.roughness": 0.7}).trajectory
    plain = learn(theory(pixels(1)), rows[["time", "body", "x", "y"]]).strengths["roughness_mud"]
    rows[["x", "y", "vx", "vy"]] *= 100
    scaled = learn(theory(pixels(100), senses={"position": 1}), rows.drop(columns=["vx", "vy"]))
    assert scaled.strengths["roughness_mud"]["mean"] == pytest.approx(100 * plain["mean"], abs=100 * 0.2 * plain["sd"])
    sharp = learn(theory(pixels(100), senses={"position": 1, "velocity": 1}), rows)
    assert_near(sharp, "roughness_mud", 70, 200 * plain["sd"])


def test_upper_levels_carry_over_to_a_scene_of_new_kinds():
    other = {"duration": 2, "bodies": {"C": puck(0, 0, "green"), "D": puck(1, 0, "green")}}
    model = theory(scenes={"old": PAIR, "new": other})
    before = learn(model, samples=2000).laws["force_green_green"]
    assert before["repulsion"] == pytest.approx(0.6 * (0.25 + 0.25 / 2), abs=0.03)
    answer = learn(model, passing().assign(scene="old"), samples=2000)
    assert answer.exists["attraction"] == pytest.approx(1 / 3, abs=0.03)
    assert answer.laws["force_green_green"]["repulsion"] == pytest.approx(0.6 * (2 / 3 + 1 / 3 / 2), abs=0.04)
    parting = simmel.predict(answer.system("new"), "distance(C, D) > 1 and not touched(C, D)", workers=1)
    assert parting.probability == pytest.approx(0.5, abs=0.12)


def test_going_on_from_an_answer_or_its_file_is_the_same_as_one_table(repelled, tmp_path):
    both = learn(theory(horizon=1.5), pd.concat([passing().assign(clip=1), passing(seed=1).assign(clip=2)]))
    simmel.save(repelled, tmp_path / "learned.toml")
    for earlier in (repelled, simmel.load(tmp_path / "learned.toml")):
        assert learn(earlier, passing(seed=1)).strengths == both.strengths
    assert both.strengths["force_blue_red"]["sd"] < repelled.strengths["force_blue_red"]["sd"]


def test_queries_average_over_the_laws(repelled):
    force, mass = (repelled.values[name] for name in ("force_blue_red", "mass_blue"))
    apart = solve_ivp(
        lambda _, y: [*y[400:], *(-force * (1 + 1 / mass) / y[:400] ** 2)], (0, 2), [2] * 400 + [0] * 400, rtol=1e-8
    )
    found = simmel.predict(repelled, "distance(A, B)", samples=400, workers=1).to_dict()
    assert (found["mean"], found["sd"]) == pytest.approx((apart.y[:400, -1].mean(), apart.y[:400, -1].std()), rel=0.01)
    assert simmel.predict(repelled, "distance(A, B)", do={"force_blue_red": 0}).to_dict()["mean"] == pytest.approx(2)
    without = simmel.counterfactual(repelled, "distance(A, B) > 2.1", remove=["blue_red"], workers=1).to_dict()
    assert without["distribution"]["true"] == 0
    assert without["standard_error"] > 0
    assert simmel.explain(repelled, "A.x < -0.2", samples=50, workers=1)["B"]["whether"] == 1


def test_the_best_push_is_the_one_that_meets_the_doubtful_patch():
    scene = {
        "duration": 1,
        "bodies": {"A": puck(0, 0, "red")},
        "regions": {"mud": {"box": [3, 0.2], "position": [-2, 0]}},
    }
    found = simmel.probe(theory(scene, exists={"pull": 0}, senses={"position": 0.001}), workers=1)
    assert found.best == {"A.velocity": [-2.4, 0]}
    whether = -(0.3 * math.log2(0.3) + 0.7 * math.log2(0.7))
    how_rough = 0.3 * math.log2(1 + (1 - 2 / math.pi) / 0.5**2) / 2
    assert found.gains[0].bits == pytest.approx(whether + how_rough, abs=0.15)
    assert next(gain.bits for gain in found.gains if not gain.do) < 0.01


def test_the_best_push_makes_a_collision_if_only_a_mass_is_in_doubt():
    nothing = dict.fromkeys(("attraction", "repulsion", "pull", "roughness"), 0)
    found = simmel.probe(theory(exists=nothing), workers=1)
    assert found.best in ({"A.velocity": [2.4, 0]}, {"B.velocity": [-2.4, 0]})
    perfect = math.log2(1 + 1 / 0.5**2) / 2
    assert 0.8 * perfect < found.gains[0].bits < perfect + 0.05
    assert found.gains[2].bits < 0.02


def test_a_body_that_lies_still_does_not_show_that_its_patch_is_smooth():
    scene = {"duration": 2, "bodies": {"A": puck(0, 0, "red")}, "regions": {"mud": {"circle": 1, "position": [0, 0]}}}
    for seed in range(3):
        x, y = np.random.default_rng(seed).normal(0, NOISE, (2, 60))
        rows = pd.DataFrame({"time": np.arange(60) / 30, "body": "A", "x": x, "y": y})
        drawn = learn(theory(scene, exists={"pull": 0}), rows, samples=2000).values["roughness_mud"]
        assert np.mean(drawn > 0) == pytest.approx(0.3, abs=0.06)
        assert drawn[drawn > 0].mean() == pytest.approx(1 * (2 / math.pi) ** 0.5, abs=0.15)


def test_bodies_that_stay_together_do_not_show_that_nothing_attracts_them():
    times = np.arange(120).repeat(2) / 30
    x, y = np.random.default_rng(0).normal([[0], [0]], NOISE, (2, 240))
    rows = pd.DataFrame({"time": times, "body": ["A", "B"] * 120, "x": x + [0, 0.4] * 120, "y": y})
    assert learn(theory(), rows).laws["force_blue_red"]["attraction"] > 0.15


def test_a_floor_hides_a_pull_into_it_but_not_one_along_it():
    floor = {"box": [20, 1], "position": [0, -0.7], "fixed": True}
    scene = {"duration": 2, "material": {"friction": 0}, "bodies": {"A": puck(0, 0, "red"), "floor": floor}}
    times, (x, y) = np.arange(60) / 30, np.random.default_rng(0).normal(0, NOISE, (2, 60))
    answer = learn(theory(scene), pd.DataFrame({"time": times, "body": "A", "x": x + times**2 / 2, "y": y}))
    assert_near(answer, "pull_x", 1, 0.6)
    assert answer.strengths["pull_y"]["interval"][0] < -0.8


@pytest.mark.parametrize("world", [4, 8])
def test_a_collision_late_in_a_window_is_not_taken_for_a_repulsion(world):
    random = np.random.default_rng([102, world])
    laws, table, earlier = study.draw_laws(random), study.draw_table(random), study.draw_table(random)
    answer = learn(study.theory_of(table), study.film(earlier | {"regions": table["regions"]}, laws, {}, random))
    assert laws["force_blue_red"] >= 0
    assert answer.laws["force_blue_red"]["repulsion"] < 0.5


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.replace({"B": "Bb"}), "row 1: unknown body 'Bb'; did you mean 'B'"),
        (lambda rows: rows.assign(time=rows["time"].mask(rows.index == 10, 0.01)), "row 10: times are out of order"),
        (lambda rows: rows[rows["body"] == "A"], "must show B at least twice"),
        (lambda rows: rows.assign(vx=0, vy=0), "senses.velocity"),
        (lambda rows: rows.drop(columns="y"), "column 'y'"),
        (lambda rows: rows.assign(x=np.random.default_rng(0).normal(size=len(rows))), "no laws fit"),
    ],
)
def test_bad_tables_are_refused(spoil, message):
    with pytest.raises(simmel.SimmelError, match=message):
        learn(theory(), spoil(passing()))


def test_one_sample_matches_the_probability_of_each_law(repelled):
    assert simmel.process.decide(repelled, k=1)["pull"]["distribution"] == pytest.approx(repelled.laws["pull"])


def test_times_in_milliseconds_are_refused():
    with pytest.raises(simmel.SimmelError, match="give times in seconds"):
        learn(theory(), passing().eval("time = 1000 * time"))


def test_understated_noise_is_noticed_and_allowed_for(repelled):
    answer = learn(theory(senses={"position": NOISE / 2}, horizon=1.5), passing())
    assert "times what senses allows" in answer.to_dict()["warning"]
    assert answer.strengths["force_blue_red"]["sd"] == pytest.approx(
        repelled.strengths["force_blue_red"]["sd"], rel=0.3
    )


def test_the_example_from_the_command_line(tmp_path):
    result = CliRunner().invoke(
        app, ["learn", "pucks", "--json", "--samples", "200", "--plot", str(tmp_path / "a.png")]
    )
    laws = {name: max(own, key=own.get) for name, own in json.loads(result.stdout)["laws"].items()}
    true = {"force_red_red": "repulsion", "force_blue_red": "attraction", "roughness_rug": "roughness"}
    assert {name: state for name, state in laws.items() if state != "none"} == true
    assert (tmp_path / "a.png").stat().st_size


def test_the_study_on_a_few_worlds():
    found = study.findings(Run(None, {"samples": 200, "seed": 0, "workers": 1}), worlds=2)
    recovery = {row["learner"]: row for row in found.tables["recovery"]}
    assert recovery["then the best push"]["laws right"] > 0.75
    assert recovery["then the best push"]["P(truth)"] > recovery["the first clip alone"]["P(truth)"]
    assert found.measures[1].summary()["r"] > 0.9
    assert "generated" in found.notes[0]

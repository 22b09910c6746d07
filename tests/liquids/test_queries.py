"""The six queries, pictures and refusals, in scenes with liquids."""

import json
import math
import re

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import simmel
from simmel.views.style import BLUE
from tests.liquids.building import FLOOR, block, drip, particles, scene, tank, value


def test_a_share_is_the_part_that_falls_on_that_side():
    bodies = {"left": tank(1, 1, 0.002, position=[-1.002, 0]), "right": tank(1, 1, 0.002)}
    model = scene(block(0.8, 0.2, -0.2, 1.05, viscosity=1e-3), bodies, 1, 100)
    assert value(model, "share(water, right)") == pytest.approx(0.75, abs=0.03)
    assert value(model, "share(water, right) + share(water, left)") == pytest.approx(1, abs=0.03)
    assert value(model, "share(water, right) @ 0") == 0


def test_liquids_that_fill_one_container_lie_in_layers():
    layers = {"oil": {"fills": "jar", "level": 0.8, "density": 0.8}, "water": {"fills": "jar", "level": 0.4}}
    model = scene(None, {"jar": tank(1, 1)}, 0.2, 100, liquids=layers)
    assert [value(model, f"{name}.y") for name in ("water", "oil")] == pytest.approx([0.2, 0.6], abs=0.04)


def test_times_are_those_of_free_fall():
    regions = {"gate": {"box": [5, 1], "position": [0, 0.7]}}
    model = scene(block(0.5, 0.5, 0, 2), {"floor": FLOOR}, 1, 100, regions=regions)
    assert value(model, "time_touched(floor, water)") == pytest.approx(math.sqrt(2 / 5), abs=0.01)
    assert value(model, "time_entered(water, gate)") == pytest.approx(math.sqrt(0.825 / 5), abs=0.01)
    assert simmel.predict(model, "touched(water, floor)", remove="floor").probability == 0
    assert simmel.predict(model, "entered(water, gate) or present(water)", remove="water").probability == 0


def test_a_gate_holds_until_it_is_removed():
    model = scene(block(0.4, 0.4), {"tank": tank(2, 1), "gate": block(0.01, 1, 0.4, fixed=True)}, 1, 60)
    opening = simmel.Intervention(remove="gate", time=0.5)
    assert value(model, "water.right @ 0.49", do=opening) < 0.45 < 0.9 < value(model, "water.right", do=opening)


@pytest.mark.parametrize(
    ("noise", "target", "sd"),
    [
        ({"position": [0.3, 0]}, "water.x", 0.3),
        ({"velocity": 0.4}, "water.y", 0.4 * 0.25),
        ({"viscosity": 0.5}, "log(water.viscosity)", 0.5),
        ({"heading": 10}, "water.vy", math.radians(10) * math.sqrt(0.25)),
    ],
)
def test_noise_has_the_stated_size(noise, target, sd):
    model = scene(block(1, 1, velocity=[1, 0], viscosity=0.01, noise=noise), {}, 0.25, 10, gravity=[0, 0], step=0.025)
    assert simmel.predict(model, target, samples=200).sd == pytest.approx(sd, rel=0.15)


def test_noise_never_moves_a_liquid_through_its_container():
    model = scene({"fills": "cup", "level": 0.5, "noise": {"position": 1}}, {"cup": tank(1, 9, 1e-3)}, 0.05, 30)
    assert value(model, "share(water, cup)", samples=30) > 0.99


def test_samples_do_not_depend_on_workers_or_chunks():
    model = drip()
    one, two = (simmel.predict(model, "water.x", samples=21, workers=workers).to_dict() for workers in (1, 3))
    assert one == two and one["sd"] > 0
    quantity = model.forecast("water.x", {}, simmel.Intervention())
    parts = [quantity.sample(3, part).values for part in (range(1), range(1, 7))]
    assert np.concatenate(parts).tolist() == quantity.sample(3, range(7)).values.tolist()
    assert particles(model, noise=True, seed=3)[1][0, -1].mean() == pytest.approx(parts[0][0])


def test_the_ramp_caused_the_spill_and_the_untouched_post_did_not():
    model = drip()
    answer = simmel.explain(model, samples=12)
    assert answer["ramp"]["whether"] == answer["ramp"]["how"] == 1
    assert answer["post"]["score"] == answer["post"]["difference"] == answer["post"]["how"] == 0
    assert simmel.counterfactual(model, remove="ramp", samples=12).probability == 0


def test_a_counterfactual_keeps_what_was_watched_until_influence_arrives():
    model = drip()
    assert simmel.counterfactual(model, "water.x", remove="post").sd == 0
    assert simmel.counterfactual(model, "water.x", do={"water.viscosity": 0.05}).sd == 0
    assert simmel.counterfactual(model, "water.x", do={"water.viscosity": 0.1}, samples=8).sd > 0


def test_viscosity_is_inferred_from_how_far_it_spread():
    def puddle(**more):
        return scene(block(0.3, 0.3, viscosity=0.02), {"tank": tank(3, 1)}, 0.5, 30, senses={"position": 0.01}, **more)

    seen, options = value(puddle(), "water.x"), [0.005, 0.018, 0.022, 0.08]
    fits = np.exp(
        [-0.5 * ((value(puddle(), "water.x", do={"water.viscosity": own}) - seen) / 0.01) ** 2 for own in options]
    )
    answer = simmel.infer(puddle(priors={"water.viscosity": options}), see={"water.x": seen})
    assert list(answer.posterior["water.viscosity"].values()) == pytest.approx(fits / fits.sum(), abs=0.01)
    assert fits[1] + fits[2] > 0.95 * fits.sum()


def test_a_prior_on_a_level_or_a_script_reaches_the_particles():
    body = tank(1, 1, script=[{"time": 0.2, "position": ["shift", 0]}])
    priors = {"water.level": [0.3, 0.6], "shift": [0, 0.1]}
    model = scene({"fills": "cup"}, {"cup": body}, 0.2, 40, priors=priors, parameters={"shift": 0})
    answer = simmel.infer(model, see={"water.y > 0.22": True, "water.x > 0.52": True})
    assert answer.posterior["water.level"]["0.6"] == answer.posterior["shift"]["0.1"] == 1


def test_a_plan_puts_the_cup_under_the_stream():
    model = scene(block(0.3, 0.3, 0, 1, velocity=[2, 0], viscosity=0.03), {"cup": tank(0.8, 0.5)}, 1, 20)
    answer = simmel.plan(
        model, simmel.Space(choices={"cup.x": [-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5]}), "-share(water, cup)"
    )
    assert answer.values["cup.x"] == 0.5 and answer.expected_loss < -0.8


def test_pictures_tables_and_files(tmp_path):
    model = drip()
    clip = simmel.simulate(model)
    assert ["water", "ramp"] in clip.event_pairs.tolist()
    assert json.loads(json.dumps(clip.to_dict()))["final"]["water"]["x"] == pytest.approx(
        particles(model)[1][0, -1].mean()
    )
    assert len(clip.figure().axes) == 6
    labels = [
        text.get_text() for text in simmel.counterfactual(model, remove="ramp", samples=4).figure().legends[0].texts
    ]
    assert {"water at the start", "removed"} <= set(labels)
    (still,) = simmel.render(model, tmp_path / "drip.png", size=(160, 120), start=0.4)
    assert (np.abs(imread(still)[..., :3] - to_rgb(BLUE)).sum(axis=2) < 0.05).any()
    simmel.save(model, tmp_path / "drip.toml")
    assert simmel.simulate(simmel.load(tmp_path / "drip.toml")).to_dict() == clip.to_dict()


@pytest.mark.parametrize(
    ("liquid", "more", "message"),
    [
        (block(1, 1), {"particles": 10**9}, "particles: must be a whole number from 10 to 50,000, not 1,000,000,000"),
        (block(1, 1), {"gravity": [0, 0, -10]}, "only a 2D scene"),
        (block(1, 1, viscosity=1e6), {}, "a run would take"),
        (block(1, 1, viscosity=-1), {}, "liquids.water.viscosity"),
        (block(1, 1, viscocity=1), {}, "viscosity"),
        (block(1, 0.1, 0, -0.15), {}, "liquids.water: has no room"),
        ({"fills": "floor"}, {}, "liquids.water.fills"),
        (block(1, 1, level=0.5), {}, "level: is only"),
        (block(1, 1), {"noise": {"bounce_direction": 3}}, "is for movable bodies"),
        (block(1, 1), {"target": "share(water, flor)"}, "flor"),
        (block(1, 1), {"target": "fell(water)"}, "function of a liquid"),
        (block(1, 1), {"outcomes": {"water": "1"}}, "already used"),
        ({}, {"liquids": {"a": block(1, 1), "b": block(1, 1, 0.5)}}, "overlaps a"),
        ({}, {"liquids": {"a": block(1, 1), "b": block(0.1, 0.1, 2)}}, "gets only"),
    ],
)
def test_bad_scenes_are_refused(liquid, more, message):
    with pytest.raises(simmel.SimmelError, match=re.escape(message)):
        scene(liquid, {"floor": FLOOR}, 1, **more)


def test_what_the_solver_cannot_do_is_refused():
    with pytest.raises(simmel.SimmelError, match="only at the start"):
        simmel.predict(drip(), do=simmel.Intervention({"cup.x": 1}, time=0.4))
    with pytest.raises(simmel.SimmelError, match="is a liquid"):
        simmel.explain(drip(), candidates="water")


def test_scripts_move_bodies_as_they_do_in_the_engine():
    arm = tank(1, 1, script=[{"time": 0.3, "angle": 40}, {"time": 1, "position": [1, 2], "angle": -20}])
    far = {"ball": {"circle": 1, "position": [20, 0]}}
    alone, beside = (scene(block(1, 1, 5), {"arm": arm} | more, 0.8, 10, coupling="one-way") for more in ({}, far))
    for do in ({}, simmel.Intervention(remove="arm.script", time=0.4)):
        for key in ("x", "y", "angle", "vx", "spin"):
            assert value(alone, f"arm.{key}", do=do) == pytest.approx(value(beside, f"arm.{key}", do=do), abs=0.01)
    with pytest.raises(simmel.SimmelError, match="do not push back"):
        scene(block(1, 1), far, 1)


def test_the_shipped_examples_show_what_they_say():
    assert 0.2 < simmel.predict(simmel.example("bucket"), samples=2).mean < 0.7
    cup = simmel.example("pouring")
    assert simmel.predict(cup, samples=2).mean < simmel.predict(cup, do={"drink.viscosity": 0.007}, samples=2).mean - 5
    answer = simmel.explain(simmel.example("spill"), samples=2)
    assert (answer["ramp"]["whether"], answer["peg"]["score"]) == (1, 0)
    sand = simmel.example("sand-pile")
    assert simmel.predict(sand).mean > 4 * simmel.predict(sand, do={"sand.friction_angle": 0}).mean

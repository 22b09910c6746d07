"""Stacks against exact statics, and what must not change an answer: sleep, neighbours, snapshots and stopping early."""

import json

import numpy as np
import pytest
from pytest import approx

import simmel
from benchmarks.stacks import Mujoco, agreement, margin, tower
from simmel.cli.app import main
from simmel.physics.engine.machine import Start
from simmel.physics.engine.state import Clock
from tests.engine.rigs import about, at, block, both, floor, path, rig, round_body, value, world_of

COUNT = {2: 10, 3: 8}


def rows_of(world, names, fields):
    return [world.row(name, field) for name in names for field in fields]


def verdicts(content, names, samples, unit=1):
    """Whether each sample fell, and where its blocks started, by sample, block and horizontal axis."""
    world, axes = world_of(simmel.load(content)), "xy"[: len(content["gravity"]) - 1]
    rows = rows_of(world, names, ["drop", *(f"start_{axis}" for axis in axes)])
    final = world.finish(0, range(samples), rows).T.reshape(samples, len(names), -1)
    return final[..., 0].max(axis=1) > 10 * 0.1 * unit**2, final[..., 1:]


@both
def test_random_stacks_agree_with_statics(dimension):
    names = [f"b{n}" for n in range(COUNT[dimension])]
    fell, centres = verdicts(tower(dimension, len(names)), names, 400)
    assert 0.15 < fell.mean() < 0.6
    assert agreement(fell, [margin(stack) for stack in centres]) >= 0.99


def test_so_do_stacks_of_twenty():
    fell, centres = verdicts(tower(2, 20, 0.17), [f"b{n}" for n in range(20)], 200)
    assert 0.1 < fell.mean() < 0.6
    assert agreement(fell, [margin(stack) for stack in centres]) >= 0.97


@pytest.mark.parametrize("unit", [0.01, 300])
def test_a_stack_in_other_units_has_the_same_verdicts(unit):
    names, content = [f"b{n}" for n in range(10)], tower(2, 10, 0.2 * unit, gravity=[0, -10 * unit])
    for body in content["bodies"].values():
        body |= {key: unit * np.array(body[key]) for key in ("box", "position")}
    assert (verdicts(content, names, 100, unit)[0] != verdicts(tower(2, 10), names, 100)[0]).sum() <= 1


def test_towers_fall_as_they_do_in_mujoco():
    names, peer = [f"b{n}" for n in range(4)], Mujoco(4, 500, "elliptic")
    world = world_of(simmel.load(tower(3, 4, 0.35)))
    fell, stacks = verdicts(tower(3, 4, 0.35), names, 24)
    ours = world.finish(0, range(24), rows_of(world, names, "xy")).T.reshape(stacks.shape)
    shifts = []
    for own, stack, end in zip(fell, stacks, ours, strict=True):
        if abs(margin(stack)) > 0.02:
            assert peer.fell(stack) == own
            shifts += [[(end - stack).sum(axis=0), (peer.data.qpos.reshape(-1, 7)[:, :2] - stack).sum(axis=0)]] * int(
                own
            )
    own, theirs = np.swapaxes(shifts, 0, 1)
    angles = np.degrees(np.angle((own @ [1, 1j]) / (theirs @ [1, 1j])))
    assert len(own) > 5 and np.median(abs(angles)) < 10
    assert np.hypot(*own.T).mean() == approx(np.hypot(*theirs.T).mean(), rel=0.15)


def odd_stack(dimension, seed, ratio, samples):
    """Verdicts and margins for blocks of unequal sizes, yaws and masses, with names in no order."""
    rng, count = np.random.default_rng(seed), COUNT[dimension]
    names = [f"b{n}" for n in rng.permutation(count)]
    widths, heights = rng.uniform(0.8, 1.4, (count, dimension - 1)), rng.uniform(0.4, 0.7, count)
    masses, yaws = rng.choice([1, ratio], count), rng.uniform(0, 90, count) * (dimension == 3)
    content = tower(dimension, 0, 0.19)
    for n, name in enumerate(names):
        shape = {"box": [*widths[n], heights[n]], "position": at(dimension, 0, heights[:n].sum() + heights[n] / 2)}
        content["bodies"][name] = shape | {"mass": float(masses[n]), "angle": yaws[n]}
    fell, centres = verdicts(content, names, samples)
    return fell, [margin(stack, widths, masses, yaws) for stack in centres]


@both
@pytest.mark.parametrize("ratio", [1, 10])
def test_so_do_stacks_of_unequal_blocks(dimension, ratio):
    fell, margins = np.hstack([odd_stack(dimension, seed, ratio, 40) for seed in range(10)])
    assert 0.1 < fell.mean() < 0.7
    assert agreement(fell, margins) >= 0.99


@both
@pytest.mark.parametrize("top", [1, 10])
def test_a_stable_tower_does_not_creep_in_a_minute(dimension, top):
    content, names = tower(dimension, COUNT[dimension], 0.08, duration=60, sleep=False), ["b7"]
    content["bodies"]["b7"]["density"] = top
    world = world_of(simmel.load(content))
    now, start = world.finish(
        0, range(8), rows_of(world, names, ["x", "y", "z", "start_x", "start_y", "start_z"])
    ).reshape(2, -1)
    assert abs(now - start).max() < 0.002


@both
def test_sleep_changes_almost_no_verdict(dimension):
    names = [f"b{n}" for n in range(6)]
    asleep, awake = (verdicts(tower(dimension, 6, 0.25, sleep=sleep), names, 240)[0] for sleep in (True, False))
    assert 0.2 < awake.mean() < 0.8 and (asleep != awake).sum() <= 1


@both
def test_overlaps_from_noise_are_resolved_without_a_launch(dimension):
    content = tower(dimension, 4, duration=0.5, noise={"position": at(dimension, 0.03, 0.15, 0.03)})
    world, up = world_of(simmel.load(content)), "xyz"[dimension - 1]
    _, output = world.trace(0, range(32), 100, rows_of(world, ["b0", "b1", "b2", "b3"], [up, f"start_{up}"]))
    heights, starts = output.frames[1:, ::2], output.frames[-1, 1::2]
    assert (heights - starts).max() < 0.01
    assert np.diff(np.sort(starts, axis=0), axis=0, prepend=-0.25).min() > 0.495


def test_a_body_that_noise_puts_inside_a_concave_wall_gets_out():
    zigzag = [[-6, -2], [6, -2], *([6 - n, 0.5 * (n % 2)] for n in range(13))]
    bodies = {"A": round_body(2, 0, 1, 0.2, noise={"position": 0.7}), "ground": {"polygon": zigzag, "fixed": True}}
    assert value(rig(2, bodies, 1.5), "-2 < A.y < 0.1", samples=400) == 0


def jumble(dimension, **rest):
    """A noisy scene with a little of everything."""
    bodies = {f"b{n}": block(dimension, 0.2 * n, 0.6 + 1.2 * n, angle=about(dimension, 7 * n)) for n in range(3)}
    bodies |= {"A": round_body(dimension, -2, 1, 0.3, velocity=at(dimension, 6, 1), mass=4)} | floor(dimension)
    bodies["B"] = round_body(dimension, 2, 2, 0.3)
    content = {
        "noise": {"position": 0.1, "velocity": 1, "bounce_direction": 5},
        "joints": {"pin": {"bodies": ["B"], "at": at(dimension, 2, 4)}},
        "pushes": {"p": {"bodies": ["b0"], "velocity": at(dimension, 1, 0), "time": 1}},
        "regions": {"R": block(dimension, 1.5, 0.5, by="centre")},
        "teleports": {"T": block(dimension, -2.5, 0, exit=at(dimension, 0, 30))},
    }
    return rig(dimension, bodies, 3, restitution=0.4, **content | rest)


@both
def test_no_sample_depends_on_its_neighbours_or_on_being_repacked(dimension):
    world = world_of(jumble(dimension))
    rows = rows_of(world, world.layout.movers, ["x", "y", "z", "vx", "spin"])
    alone = np.hstack([world.finish(1, range(n, n + 1), rows) for n in range(40)])
    assert (world.finish(1, range(40), rows) == alone).all()
    assert (world.finish(1, range(3, 9), rows) == alone[:, 3:9]).all()


@both
def test_a_snapshot_resumes_exactly(dimension):
    world = world_of(jumble(dimension))
    start, rows = Start(world.template, {}, 1), np.array(rows_of(world, world.layout.movers, ["x", "y", "z", "spin"]))
    whole = world.machine.run(start, np.array([world.ticks]), rows, world.precision)
    legs = world.machine.run_in_legs(start, np.ones(world.ticks, np.int64), rows, world.precision)
    assert (whole.frames == legs.frames).all()


DECIDABLE = [
    "fell(b2)",
    "count_fell() >= 2 or A.x > 100",
    "touched(A, b0) and not entered(A, R)",
    "min(time_touched(A, b0), 2) + count_touched(floor)",
    "time_touched(A, floor) < time_touched(A, b1)",
    "0.2 < time_entered(A, R) <= 1.5",
    "stayed(b0, R, 0.3) or hit",
    "max(dropped(b1), 0.1) - 1 != -0.9",
]


@pytest.mark.parametrize("target", [*DECIDABLE, "A.x", "inside(A, R)", "left(A, R)", "1 if hit else 2"])
def test_stopping_early_changes_no_sample(target):
    reader = jumble(2, outcomes={"hit": "touched(A, b1)"}).forecast(target, {}, simmel.Intervention()).reader
    whole = reader.readings(reader.world.finish(0, range(48), reader.rows))[0]
    assert (reader(0, range(48))[0] == whole).all()
    assert (reader._decision is not None) == (target in DECIDABLE)


def test_a_sample_stops_only_when_its_evidence_is_decided_too():
    model = jumble(2)

    def last_ticks(see):
        reader = model.forecast("touched(A, floor)", see, simmel.Intervention()).reader
        world, rows = reader.world, reader.rows
        state = world.finish(0, range(24), [*rows, Clock.fields["tick"]], lambda t, s: reader._decided(t, s[:-1]))
        return state[-1] / world.ticks

    assert np.median(last_ticks({})) < 0.5 < np.median(last_ticks({"touched(B, floor)": False}))


def test_the_exact_solver_stops_early_too():
    pegs = {f"p{n}": round_body(2, n % 6 - 2.5 + 0.5 * (n // 6 % 2), n // 6, 0.15, fixed=True) for n in range(18)}
    options = {"restitution": 0.5, "noise": {"position": 0.2}, "regions": {"R": block(2, 2, -1, 4)}, "solver": "exact"}
    model = rig(2, pegs | {"A": round_body(2, 0, 4, 0.2)}, 12, **options)
    reader = model.forecast("entered(A, R)", {}, simmel.Intervention()).reader
    whole = reader.readings(reader.world.finish(0, range(100), reader.rows))[0]
    assert reader._decision and 0 < whole.mean() < 1 and (reader(0, range(100))[0] == whole).all()


def test_a_body_crushed_by_a_script_is_never_averaged_in():
    press = block(2, 0, 3, 9, 4, script=[{"time": 1, "position": [0, 1]}])
    with pytest.raises(simmel.SimmelError, match="diverged"):
        value(rig(2, {"A": block(2, 0, 0.5), "press": press, "floor": block(2, 0, -5, 9, 10, fixed=True)}, 3), "A.y")


def test_a_rollout_that_gains_energy_is_flagged():
    def flagged(restitution):
        world = world_of(rig(2, {"A": round_body(2, 0, 2)} | floor(2), 6, restitution=1))
        world.template[world.row("A", "restitution")] = restitution
        wanted = np.array([Clock.fields["diverged"]])
        return world.machine.run(
            Start(world.template, {}, 1), np.array([world.ticks]), wanted, world.precision
        ).frames.any()

    assert flagged(9) and not flagged(1)


def test_a_box_that_tumbles_fast_is_not_flagged():
    body = {"box": [0.2, 1, 3], "position": [0, 0, 0], "spin": [300, 900, 100]}
    world = world_of(rig(3, {"A": body}, 60, pull=0, step=0.02))
    wanted = np.array([Clock.fields["diverged"]])
    assert not world.machine.run(Start(world.template, {}, 1), np.array([3000]), wanted, world.precision).frames.any()


@both
def test_a_heap_comes_to_rest_in_its_bin(dimension):
    bodies = {
        f"b{n}": (block if n % 2 else round_body)(
            dimension, n % 3 * 1.1 - 1.1 + 0.01 * n, 1 + 1.2 * (n // 3), 0.45 + 0.45 * (n % 2)
        )
        for n in range(15)
    }
    walls = {
        f"w{n}": {"box": np.where(np.arange(dimension) == n // 2, 1, 30), "fixed": True}
        | {"position": (np.arange(dimension) == n // 2) * 2.5 * (-1) ** n}
        for n in range(2 * dimension - 2)
    }
    _, x, up = path(rig(dimension, bodies | walls | floor(dimension), 8), "b0", "x", "up")
    assert abs(x).max() < 1.56 and up.min() > 0.42 and up[-1] == approx(0.45, abs=0.005)


@pytest.mark.parametrize(
    ("gravity", "body", "message"),
    [
        ([0, -1], {"polygon": [[0, 0], [2, 2], [2, 0], [0, 2]]}, "bodies.A: polygon: is self-crossing"),
        ([0, -1], {"polygon": [[0, 0], [1, 1], [2, 2]]}, "bodies.A: polygon: has zero area"),
        ([0, 0, -1], {"circle": 1, "position": [0, 0, 0]}, "bodies.A.circle: is 2D, but the scene is 3D"),
        ([0, 0, -1], {"box": [1, 1], "position": [0, 0, 0]}, "bodies.A.box: is 2D, but the scene is 3D"),
        ([0, -1], {"box": [1, 1], "position": [0, 0], "mass": -1}, "bodies.A.mass"),
        ([0, -1], {"container": [[0, 0], [1, 0], [2, 0]], "thickness": 0.1}, "open line with a bend"),
    ],
)
def test_bad_shapes_get_a_clear_error_on_the_command_line(tmp_path, monkeypatch, capsys, gravity, body, message):
    file = tmp_path / "scene.json"
    file.write_text(json.dumps({"kind": "scene", "duration": 1, "gravity": gravity, "bodies": {"A": body}}))
    monkeypatch.setattr("sys.argv", ["simmel", "predict", str(file), "--target", "A.x"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 2 and message in " ".join(capsys.readouterr().err.split())

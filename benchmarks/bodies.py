"""Agents with bodies beside a pymunk loop that makes the same rollouts, at the same step. Times are CPU times."""

import itertools
import math
import time
import tomllib

import pymunk

import simmel
from benchmarks.measuring import Row, against, duration
from simmel.examples import example_path


def cpu(work, repeats=3):
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def space_of(content):
    space, movers = pymunk.Space(), {}
    space.gravity, space.damping = content["gravity"], math.exp(-content["material"].get("damping", 0))
    for name, spec in content["bodies"].items():
        body = pymunk.Body(body_type=pymunk.Body.STATIC if spec.get("fixed") else pymunk.Body.DYNAMIC)
        body.position = spec["position"]
        shape = pymunk.Circle(body, spec["circle"]) if "circle" in spec else pymunk.Poly.create_box(body, spec["box"])
        shape.elasticity = math.sqrt(content["material"].get("restitution", 0))
        space.add(body, shape)
        if not spec.get("fixed"):
            shape.mass, movers[name] = spec["mass"], body
    return space, movers


def pymunk_decision(content, world, name):
    """Every plan of one decision, in one space that is reset each time. It does not score the goals."""
    (space, movers), agent = space_of(content), world.agents[name]
    beat, ticks = world.beats[name] or 0, world.in_ticks(agent.lookahead or content["duration"])
    legs = [*[beat] * (agent.depth - 1), ticks - beat * (agent.depth - 1)]
    for plan in itertools.product(map(tuple, agent.pushes.tolist()), repeat=agent.depth):
        for own, body in movers.items():
            body.position, body.velocity = content["bodies"][own]["position"], (0, 0)
        for push, steps in zip(plan, legs, strict=True):
            movers[name].apply_impulse_at_world_point(push, movers[name].position)
            for _ in range(steps):
                space.step(world.step)


def content_of(name):
    return tomllib.loads(example_path(name).read_text(encoding="utf-8"))


def jump(levels):
    content = content_of("barrier-jump")
    content["agents"]["small"]["levels"] = levels
    world = (model := simmel.load(content)).plain(simmel.Intervention())
    ours = cpu(lambda: simmel.predict(model, workers=1))
    theirs = cpu(lambda: pymunk_decision(content, world, "small"), 1)
    return against(f"`predict` of a jump, from {world.agents['small'].plans:,} pushes", ours, theirs, "pymunk")


def chase():
    content = content_of("heider-simmel")
    clip = simmel.simulate(model := simmel.load(content), noise=True)
    world = clip.world
    theirs = len(world.turns) * cpu(lambda: [pymunk_decision(content, world, name) for name in world.planners], 1)
    count = len(world.turns) * sum(agent.plans for agent in world.agents.values())
    ours = cpu(lambda: simmel.simulate(model, noise=True), 1)
    yield against(
        f"the chase: {count:,} rollouts (pymunk: its first beat, times {len(world.turns)})", ours, theirs, "pymunk"
    )
    yield Row("reading its intentions, with five goals each", duration(cpu(lambda: simmel.intentions(model, clip), 1)))


def pymunk_march(content, step):
    space, movers = space_of(content)
    for _ in range(round(content["duration"] / step)):
        for body in movers.values():
            if (lacking := 300 - body.velocity.length) > 0:
                body.apply_impulse_at_world_point((lacking, 0), body.position)
        space.step(step)


def scripts(samples=1000):
    content = content_of("shove") | {"until": None}
    march = {"moves": [{"heading": 0, "speed": 300, "distance": 10_000}], "wobble": 0.5}
    model = simmel.load(content | {"agents": dict.fromkeys(content["bodies"], march)})
    ours = cpu(lambda: simmel.predict(model, samples=samples, workers=1))
    theirs = samples / 100 * cpu(lambda: [pymunk_march(content, 0.02) for _ in range(100)], 1)
    return against(f"{samples:,} runs of three scripts (pymunk: without their noise)", ours, theirs, "pymunk")


def run():
    yield from map(jump, (16, 400))
    yield from chase()
    yield scripts()
    hill = simmel.example("steeper-hill")
    yield Row("`infer` of two values from four episodes on hills", duration(cpu(lambda: simmel.infer(hill, workers=1))))

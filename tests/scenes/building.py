"""Small scenes for tests, in pixels: balls of radius 10, elastic and without friction."""

import simmel


def ball(x, y=0, vx=0, vy=0, **more):
    return {"circle": 10, "position": [x, y], "velocity": [vx, vy], **more}


def wall(x, y, width, height, **more):
    return {"box": [width, height], "position": [x, y], "fixed": True, **more}


def content(bodies, **more):
    usual = {"kind": "scene", "duration": 4, "gravity": [0, 0], "material": {"friction": 0, "restitution": 1}}
    return usual | {"bodies": bodies} | more


def scene(bodies, **more):
    return simmel.load(content(bodies, **more))


def chain(**more):
    """B hits A at 0.8 s, which hits E at 1.6 s, which ends at x = 440. Z stands by."""
    bodies = {"B": ball(0, vx=100), "A": ball(100), "E": ball(200), "Z": ball(0, 900, vx=10)}
    usual = {"noise": {"heading": 8}, "outcomes": {"through": "E.x > 300 and abs(E.y) < 60"}, "target": "through"}
    return content(bodies, **usual | more)


def summary(answer):
    """An answer's distribution, or else its mean and SD."""
    return answer.distribution or (answer.mean, answer.sd)

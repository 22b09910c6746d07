"""Small embodied models."""


def errand(**agent):
    """A slides without friction for 2 s. It takes an impulse of 1 to reach the west and of 2 to reach the east."""
    return {
        "kind": "embodied",
        "duration": 2.0,
        "gravity": [0, 0],
        "target": "won",
        "material": {"friction": 0},
        "bodies": {
            "A": {"circle": 0.2, "position": [0, 0], "mass": 1},
            "post": {"circle": 0.2, "position": [0, 5], "fixed": True},
        },
        "agents": {
            "A": {
                "strength": 2,
                "directions": [0, 180],
                "levels": 2,
                "beta": 1,
                "goals": {"east": "A.x > 3", "west": "A.x < -1.5"},
                "goal": ["east", "west"],
                "rewards": {"east": 4, "west": 4},
            }
            | agent
        },
        "outcomes": {"won": "A.x > 3"},
    }


def scripted(moves, damping=0.0, **more):
    return {
        "kind": "embodied",
        "duration": 4.0,
        "gravity": [0, 0],
        "material": {"friction": 0, "restitution": 1, "damping": damping},
        "bodies": {"A": {"circle": 0.2, "position": [0, 0], "mass": 3}},
        "agents": {"A": {"moves": moves}},
    } | more

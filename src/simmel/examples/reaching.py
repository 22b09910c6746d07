"""A hand reaches for a goal. A Kalman filter tracks it, and each command has the least expected loss (Wolpert, 2007).

Try: simmel predict reaching, and then in the dark, with --do sight=1000
"""

from simmel.programs.world import World

target = "miss"


def model(
    world: World, goal: float = 10, moves: int = 5, effort: float = 0.5, sight: float = 0.5, tremor: float = 0.3
) -> None:
    """`sight` and `tremor` are the SDs of each look and each move. The start is uncertain, with an SD of 1."""
    hand, belief, variance = world.normal("start"), 0.0, 1.0
    for move in range(moves):
        seen = world.define(("seen", move), hand + sight * world.normal(("blur", move)))
        gain = variance / (variance + sight**2)
        belief = world.define(("belief", move), belief + gain * (seen - belief))
        # Equation 7 of Smith et al., for a loss of the squared miss after this move, plus effort times its square.
        command = world.define(("command", move), (goal - belief) / (1 + effort))
        hand = world.define(("hand", move), hand + command + tremor * world.normal(("tremor", move)))
        belief, variance = belief + command, (1 - gain) * variance + tremor**2  # the forward model
    world.define("miss", hand - goal)

"""Does the button ring the bell? A late ring counts against it, unless the mechanism is known to be slow.

The button is pressed three times, and each time the bell first rings `delay` seconds later. It also rings by itself.

Try: simmel infer delays --target link --do delay=4 --do expected=4
"""

import math

from simmel.programs.world import World

target = "link"


def model(world: World, delay: float = 0.3, expected: float = 0.3, background: float = 0.1) -> None:
    """The link's own delay is gamma with shape 2 and the `expected` mean. `background` is in rings a second."""
    link, rate = world.flip("link"), 2 / expected
    hazard = background + link * rate**2 * delay / (1 + rate * delay)
    log_silence = -background * delay + link * (math.log1p(rate * delay) - rate * delay)
    world.factor("rings", 3 * (math.log(hazard) + log_silence))

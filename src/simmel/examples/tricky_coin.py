"""Is the coin fair, or a trick coin of unknown bias?

Try: simmel infer tricky-coin --see heads=9
"""

from simmel.programs.world import World

target = "fair"


def model(world: World, tosses: int = 10, trust: float = 0.9) -> None:
    bias = 0.5 if world.flip("fair", trust) else world.uniform("trick")
    world.binomial("heads", tosses, world.define("bias", bias))

"""Frank kicks a ball at a window, and Sam steps out of its way. Who broke the window?

Gerstenberg and Tenenbaum (2017) report that in Walsh and Sloman (2011), 87% said that Frank did and 24% that Sam did.
Without either it would be whole, so an account of dependence alone cannot tell them apart. But in this model, which is
Simmel's own, only the kick makes a difference to how hard the ball hits.

Try: simmel explain window --see kick=15 --see step=2
"""

from simmel.programs.world import World

target = "impact > 8"


def model(world: World) -> None:
    kick = world.uniform("kick", 0, 20)  # metres a second
    step = world.uniform("step", 0, 3)  # metres to the side
    world.define("impact", kick if step > 1 else 0.0)

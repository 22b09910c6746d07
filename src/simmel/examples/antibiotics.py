"""Does a course of antibiotics clear an infection, if the bacteria that survive it breed resistance?

A feedback loop is a chain that is unrolled in time: each week's values cause the next week's. People tend to leave
the loop out, as `feedback=0` does, and then expect the drug to go on working.

Try: simmel predict antibiotics --do feedback=0
"""

from simmel.programs.world import World

target = "infected"


def model(world: World, weeks: int = 8, power: float = 0.4, feedback: float = 0.5) -> None:
    infected, resistant = True, False
    for week in range(weeks):
        treated = world.define(("treated", week), infected)
        cured = treated and not resistant and world.flip(("works", week), power)
        infected = world.define(("infected", week), infected and not cured)
        adapts = treated and infected and not resistant and world.flip(("adapts", week), feedback)
        resistant = world.define(("resistant", week), resistant or adapts)
    world.define("infected", infected)

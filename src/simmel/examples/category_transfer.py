"""Are categories that were learned for one effect used for another? Only as far as a mechanism is plausible.

Viruses A and B were seen to cause a symptom, and C not to. Now A turns out to have a second effect. Without a mechanism
that links the two, the viruses are sorted afresh for it (after Hagmayer, Meder, von Sydow and Waldmann, 2011).

Try: simmel predict category-transfer --do plausible=0.05
"""

from simmel.programs.world import World

target = "second(B)"
FIRST = {"A": True, "B": True, "C": False}


def sort(world: World, effect: str) -> dict[str, int]:
    """A Chinese restaurant process."""
    kinds: dict[str, int] = {}
    for virus in FIRST:
        seats = [*kinds.values(), max(kinds.values(), default=-1) + 1]
        kinds[virus] = world.choice(("kind", effect, virus), {seat: seats.count(seat) for seat in seats})
    return kinds


def model(world: World, plausible: float = 0.9) -> None:
    """The viruses of one kind all have an effect, or none does."""
    kinds = sort(world, "first")
    for kind in set(kinds.values()):
        seen = {FIRST[virus] for virus in FIRST if kinds[virus] == kind}
        world.observe(("law", kind), 0.5 if len(seen) == 1 else 0)
    kinds = kinds if world.flip("mechanism", plausible) else sort(world, "second")
    laws = {kind: world.flip(("causes", kind)) for kind in set(kinds.values())}
    for virus, kind in kinds.items():
        world.define(("second", virus), laws[kind])
    world.observe("shown", laws[kinds["A"]])

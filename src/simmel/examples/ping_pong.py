"""How strong is a player, given who beat whom?

The model of Gerstenberg and Goodman (2012). A player's strength lasts, whereas laziness comes and goes with each match.
A team is a string with a letter for each player. `won(0)` says whether the first team won the first match.
"""

from collections.abc import Sequence

from simmel.programs.world import World

target = "strength(A)"


def model(
    world: World,
    matches: Sequence[Sequence[str]] = (("AB", "EF"), ("AC", "GH"), ("AD", "IJ")),
    mean: float = 0.0,
    sd: float = 1.0,
    laziness: float = 0.3,
) -> None:
    @world.memo
    def strength(player: str) -> float:
        return world.normal(("strength", player), mean, sd)

    @world.memo
    def effort(player: str, match: int) -> float:
        full = strength(player)
        return full / 2 if world.flip(("lazy", player, match), laziness) else full

    for match, (team, rivals) in enumerate(matches):
        ours, theirs = sum(effort(player, match) for player in team), sum(effort(player, match) for player in rivals)
        world.define(("won", match), ours > theirs)

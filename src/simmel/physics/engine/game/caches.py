"""Saving and restoring the impulses of contacts, lane by lane. A saved row has a couple's index, then those."""

from simmel.physics.engine.game.state import Spot
from simmel.physics.engine.kernels import stage
from simmel.physics.engine.lanes import WIDTH, fill
from simmel.physics.engine.records import Array
from simmel.physics.engine.stepped.state import Rig

_KEPT = Spot.fields["friction_impulse"] + 1


@stage
def save(rig: Rig, lane: int, rows: Array) -> int:
    """Gives how many rows were written."""
    spots, count = rig.game.spot_numbers, 0
    for place in range(rig.game.tally.touching):
        index = rig.game.touching[place].value
        if not spots[2 * index, 0, lane] + spots[2 * index + 1, 0, lane]:
            continue
        if count == len(rows):
            rig.world.loop.wanting = 1
            break
        rows[count, 0] = index
        for field in range(2 * _KEPT):
            rows[count, 1 + field] = spots[2 * index + field // _KEPT, field % _KEPT, lane]
        count += 1
    return count


@stage
def restore(rig: Rig, rows: Array, counts: Array, samples: Array) -> None:
    """`samples` has the sample in each lane, or is empty for new ones."""
    game, spots, nothing = rig.game, rig.game.spot_numbers, fill(rig.world.clock.step, 0)
    game.tally.touching = 0
    for index in range(len(game.couples)):
        game.couples[index].points = 0
    for place in range(len(game.spots)):
        game.spots[place].impulse = game.spots[place].friction_impulse = nothing
    for lane in range(WIDTH if len(samples) else 0):
        sample = samples[min(lane, len(samples) - 1)]
        for row in range(counts[sample]):
            index = int(rows[sample, row, 0])
            if not game.couples[index].points:
                game.touching[game.tally.touching].value = index
                game.tally.touching += 1
            game.couples[index].points = 2
            for field in range(2 * _KEPT):
                spots[2 * index + field // _KEPT, field % _KEPT, lane] = rows[sample, row, 1 + field]

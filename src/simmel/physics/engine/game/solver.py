"""The impulses at contacts: up to ten passes of projected Gauss-Seidel, from the last tick's impulses."""

from simmel.physics.engine.game.state import Arbiter, Couple
from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, Mask, fill, maximum, minimum, some, where
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.vectors import dot

_PASSES = 10
_ROUGH = 0.1
"""The shift that undoes an overlap is found to within this share."""


@stage
def solve(rig: Rig) -> None:
    """After the first pass, a contact is solved again only if something has just changed the motion of its bodies."""
    game = rig.game
    for place in range(game.tally.touching):
        _warm_start(rig, game.touching[place].value)
    for count in range(_PASSES):
        stirring = False
        for place in range(game.tally.touching):
            index = game.touching[place].value
            couple = game.couples[index]
            a, b = rig.rigids[couple.first], rig.rigids[couple.second]
            lanes = (game.arbiters[index].touching > 0) & (maximum(a.stirred, b.stirred) >= count)
            if not some(lanes):
                continue
            both = couple.second < rig.world.loop.movers
            stirred = _press(rig, index, lanes, True) if both else _press(rig, index, lanes, False)
            if couple.deep:
                stirred |= _shove(rig, index, lanes & (game.arbiters[index].excess > 0))
            again = where(stirred, count + 1, 0)
            a.stirred = maximum(a.stirred, again)
            if both:
                b.stirred = maximum(b.stirred, again)
            rig.world.clock.effort += again
            stirring |= some(stirred)
        if not stirring:
            break


@kernel
def _kick(rig: Rig, couple: Couple, arbiter: Arbiter, pressing: Lanes, rubbing: Lanes, wa: Lanes, wb: Lanes) -> None:
    """Apply a contact's total impulses along the normal and the tangent, and set the new spins."""
    a, b, normal = rig.world.bodies[couple.first], rig.world.bodies[couple.second], arbiter.normal
    x, y = normal.x * pressing - normal.y * rubbing, normal.y * pressing + normal.x * rubbing
    a.vx, a.vy, a.spin = a.vx + x * a.inverse_mass, a.vy + y * a.inverse_mass, wa
    if couple.second < rig.world.loop.movers:
        b.vx, b.vy, b.spin = b.vx - x * b.inverse_mass, b.vy - y * b.inverse_mass, wb


@kernel
def _warm_start(rig: Rig, index: int) -> None:
    couple = rig.game.couples[index]
    a, b = rig.world.bodies[couple.first], rig.world.bodies[couple.second]
    wa, wb, pressing, rubbing = a.spin, b.spin, fill(a.spin, 0), fill(a.spin, 0)
    for place in range(2 * index, 2 * index + couple.points):
        spot = rig.game.spots[place]
        wa += a.inverse_inertia * (spot.arm_a * spot.impulse + spot.drag_a * spot.friction_impulse)
        wb -= b.inverse_inertia * (spot.arm_b * spot.impulse + spot.drag_b * spot.friction_impulse)
        pressing, rubbing = pressing + spot.impulse, rubbing + spot.friction_impulse
    _kick(rig, couple, rig.game.arbiters[index], pressing, rubbing, wa, wb)


@kernel
def _press(rig: Rig, index: int, lanes: Mask, both: bool) -> Mask:
    """Gives the lanes in which speeds changed beyond the tolerance. Unless `both` move, the second is left out."""
    couple, arbiter, tolerance = rig.game.couples[index], rig.game.arbiters[index], rig.world.clock.tolerance
    a, b, normal = rig.world.bodies[couple.first], rig.world.bodies[couple.second], arbiter.normal
    relative, linear = a.velocity - b.velocity if both else a.velocity, a.inverse_mass + b.inverse_mass
    parting, sliding = dot(normal, relative), normal.x * relative.y - normal.y * relative.x
    wa, wb, pressing, rubbing, excess = a.spin, b.spin, fill(linear, 0), fill(linear, 0), fill(linear, 0)
    for place in range(2 * index, 2 * index + couple.points):
        spot = rig.game.spots[place]
        wanting = (spot.rebound - parting) - (wa * spot.arm_a - wb * spot.arm_b if both else wa * spot.arm_a)
        slip = sliding + (wa * spot.drag_a - wb * spot.drag_b if both else wa * spot.drag_a)
        press = maximum(wanting * where(lanes, spot.mass, 0), -spot.impulse)
        spot.impulse += press
        limit = arbiter.friction * spot.impulse
        held = maximum(minimum(spot.friction_impulse - slip * where(lanes, spot.friction_mass, 0), limit), -limit)
        rub, spot.friction_impulse = held - spot.friction_impulse, held
        wa = (wa + (a.inverse_inertia * spot.arm_a) * press) + (a.inverse_inertia * spot.drag_a) * rub
        wb = (wb - (b.inverse_inertia * spot.arm_b) * press) - (b.inverse_inertia * spot.drag_b) * rub
        parting, sliding = parting + linear * press, sliding + linear * rub
        pressing, rubbing = pressing + press, rubbing + rub
        excess = maximum(maximum(abs(press) - tolerance * spot.mass, abs(rub) - tolerance * spot.friction_mass), excess)
    _kick(rig, couple, arbiter, pressing, rubbing, wa, wb if both else b.spin)
    return excess > 0


@kernel
def _shove(rig: Rig, index: int, lanes: Mask) -> Mask:
    """The same for the shifts that undo an overlap."""
    couple, arbiter = rig.game.couples[index], rig.game.arbiters[index]
    a, b = rig.world.bodies[couple.first], rig.world.bodies[couple.second]
    rigid_a, rigid_b = rig.rigids[couple.first], rig.rigids[couple.second]
    parted, wa, wb = dot(arbiter.normal, rigid_a.moved - rigid_b.moved), rigid_a.twisted, rigid_b.twisted
    added, stirred = fill(parted, 0), lanes & ~lanes
    for place in range(2 * index, 2 * index + couple.points):
        spot = rig.game.spots[place]
        wanting = (arbiter.excess - parted) - (wa * spot.arm_a - wb * spot.arm_b)
        shove = maximum(wanting * where(lanes, spot.mass, 0), -spot.shove)
        spot.shove += shove
        wa, wb = wa + (a.inverse_inertia * spot.arm_a) * shove, wb - (b.inverse_inertia * spot.arm_b) * shove
        parted, added = parted + (a.inverse_mass + b.inverse_mass) * shove, added + shove
        stirred |= abs(shove) > _ROUGH * arbiter.excess * spot.mass
    rigid_a.moved, rigid_a.twisted = rigid_a.moved + arbiter.normal * (added * a.inverse_mass), wa
    if couple.second < rig.world.loop.movers:
        rigid_b.moved, rigid_b.twisted = rigid_b.moved - arbiter.normal * (added * b.inverse_mass), wb
    return stirred

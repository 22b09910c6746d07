"""Noise in the direction and the strength of a collision, as in Allen, Smith and Tenenbaum (2020)."""

from simmel.physics.engine.kernels import kernel
from simmel.physics.engine.lanes import Lanes, Mask, maximum
from simmel.physics.engine.noise import collision_noise
from simmel.physics.engine.stepped.state import Rig
from simmel.physics.engine.vectors import apply, cross, dot, only, rotated


@kernel
def disturb_collision(rig: Rig, slot: int, impact: Mask, time: Lanes) -> None:
    """Add what the impulse would have been with a turned normal and another restitution, less what it was.

    The two bodies get opposite impulses at one point, so momentum is kept.
    """
    meeting, manifold = rig.meetings[slot], rig.manifolds[slot]
    a, b = rig.world.bodies[meeting.first], rig.world.bodies[meeting.second]
    turn, gain = collision_noise(rig.world, a, b, impact, time)
    rigid_a, rigid_b, normal = rig.rigids[meeting.first], rig.rigids[meeting.second], manifold.normal
    arm_a, arm_b = cross(manifold.arm_a, normal), cross(manifold.arm_b, normal)
    give = dot(arm_a, apply(rigid_a.inverse_inertia, arm_a)) + dot(arm_b, apply(rigid_b.inverse_inertia, arm_b))
    stopping = manifold.approach / (rigid_a.inverse_mass + rigid_b.inverse_mass + give)
    imagined = rotated(normal, turn) * (1 + maximum(manifold.restitution + gain, 0))
    extra = only(impact, (imagined - normal * (1 + manifold.restitution)) * stopping)
    a.velocity += extra * rigid_a.inverse_mass
    b.velocity -= extra * rigid_b.inverse_mass
    a.rotation += apply(rigid_a.inverse_inertia, cross(manifold.arm_a, extra))
    b.rotation -= apply(rigid_b.inverse_inertia, cross(manifold.arm_b, extra))

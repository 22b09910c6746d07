"""What particles do to each other. Each pair is visited once, and gives to both."""

from simmel.physics.engine.kernels import kernel, stage
from simmel.physics.engine.lanes import Lanes, fill, maximum, minimum, sqrt, where
from simmel.physics.particles.sph.runs import WIDTH, load, store, totals
from simmel.physics.particles.sph.state import (
    BULK,
    CORE,
    CORE_STIFFNESS,
    DENSITY,
    GAP,
    LIGHTNESS,
    PEAK,
    PRESSURE,
    REACH,
    REST,
    RIGIDITY,
    SHEAR,
    SLOPE,
    STRENGTH,
    STRETCH,
    THICKNESS,
    VX,
    VY,
    WALL_REACH,
    Fluid,
    Physics,
    X,
    Y,
    single,
    unsigned,
)


@kernel
def _give(fluid: Fluid, which: int, i: int, j: int, amounts: Lanes) -> None:
    """Add to the first or second sum of the others in one of a particle's runs.

    A processor is slow to read back what it has just written, so neighbours use different rows of `shares`.
    """
    row = which * WIDTH + i % WIDTH
    store(fluid.shares, row, j, load(fluid.shares, row, j) + amounts)


@kernel
def _collect(fluid: Fluid, which: int, i: int, sign: float) -> Lanes:
    """The sums of a block of particles, with this sign on their shares of others' runs, which start again from zero."""
    found = nothing = fill(load(fluid.state, X, 0), 0.0)
    for row in range(which * WIDTH, (which + 1) * WIDTH):
        found += load(fluid.shares, row, i)
        store(fluid.shares, row, i, nothing)
    own: Lanes = totals(fluid.sums, which, i * WIDTH)
    return own + sign * found


@stage
def find_pressures(fluid: Fluid, count: int, physics: Physics, step: float) -> None:
    """Never below zero, so a free surface does not pull. The kernel's slopes are kept for the forces."""
    state, bulk = fluid.state, BULK / (physics.sound * step)
    run = 0
    for i in range(count):
        x, y, weights = state[X, i], state[Y, i], fill(load(state, X, 0), 0.0)
        while fluid.owners[unsigned(run)] == i:
            j = fluid.runs[unsigned(run)]
            dx, dy = x - load(state, X, j), y - load(state, Y, j)
            rest = maximum(1.0 - sqrt(dx * dx + dy * dy) * (1 / REACH), 0.0)
            slope = rest * rest * rest
            weight = slope * (rest * (1.25 - rest))  # a quarter of it
            store(fluid.slopes, 0, run * WIDTH, slope)
            _give(fluid, 0, i, j, weight)
            weights, run = weights + weight, run + 1
        store(fluid.sums, 0, i * WIDTH, weights)
    for block in range(0, count, WIDTH):
        wall = 1.0 - load(state, GAP, block) * (1 / WALL_REACH)
        density = PEAK * (1.0 + 4.0 * _collect(fluid, 0, block, 1.0)) + 0.5 * wall * wall * wall
        excess = density - REST + bulk * minimum(density - load(state, DENSITY, block), 0.1)
        store(state, PRESSURE, block, physics.stiffness * maximum(excess, 0.0))
        store(state, DENSITY, block, density)


@stage
def strain(fluid: Fluid, count: int, physics: Physics, step: float) -> None:
    """Sand is elastic up to the Mohr-Coulomb limit, where the shear is the pressure times sin(friction angle)."""
    state, gain = fluid.state, RIGIDITY * physics.stiffness * SLOPE * step
    run = 0
    for i in range(count):
        stretch = shear = fill(load(state, X, 0), 0.0)
        while fluid.owners[unsigned(run)] == i:
            j, slope = fluid.runs[unsigned(run)], load(fluid.slopes, 0, run * WIDTH)
            dx, dy = slope * (state[X, i] - load(state, X, j)), slope * (state[Y, i] - load(state, Y, j))
            du, dv = state[VX, i] - load(state, VX, j), state[VY, i] - load(state, VY, j)
            stretching, shearing = du * dx - dv * dy, du * dy + dv * dx
            _give(fluid, 0, i, j, stretching)
            _give(fluid, 1, i, j, shearing)
            stretch, shear, run = stretch + stretching, shear + shearing, run + 1
        store(fluid.sums, 0, i * WIDTH, stretch)
        store(fluid.sums, 1, i * WIDTH, shear)
    for block in range(0, count, WIDTH):
        stretch = load(state, STRETCH, block) + gain * _collect(fluid, 0, block, 1.0)
        shear = load(state, SHEAR, block) + gain * _collect(fluid, 1, block, 1.0)
        size, most = (
            sqrt(stretch * stretch + shear * shear),
            load(state, STRENGTH, block) * load(state, PRESSURE, block),
        )
        scale = where(size > most, most / size, 1.0)
        store(state, STRETCH, block, scale * stretch)
        store(state, SHEAR, block, scale * shear)


@kernel
def _sum_forces(fluid: Fluid, count: int, core: float, sandy: bool) -> None:
    """Pressure and viscosity act along the line between two particles, so they keep momentum and its moment."""
    state, run = fluid.state, 0
    for i in range(count):
        x, y, vx, vy, pressure = state[X, i], state[Y, i], state[VX, i], state[VY, i], state[PRESSURE, i]
        thickness, ax, ay = state[THICKNESS, i], fill(load(state, X, 0), 0.0), fill(load(state, X, 0), 0.0)
        while fluid.owners[unsigned(run)] == i:
            j, slope = fluid.runs[unsigned(run)], load(fluid.slopes, 0, run * WIDTH)
            dx, dy = x - load(state, X, j), y - load(state, Y, j)
            parting = (vx - load(state, VX, j)) * dx + (vy - load(state, VY, j)) * dy
            stress = pressure + load(state, PRESSURE, j) - thickness * load(state, THICKNESS, j) * parting
            push = stress * slope + core * maximum(slope - CORE, 0.0)
            fx, fy = push * dx, push * dy
            if sandy:
                stretch, shear = state[STRETCH, i] + load(state, STRETCH, j), state[SHEAR, i] + load(state, SHEAR, j)
                fx, fy = fx - slope * (stretch * dx + shear * dy), fy - slope * (shear * dx - stretch * dy)
            _give(fluid, 0, i, j, fx)
            _give(fluid, 1, i, j, fy)
            ax, ay, run = ax + fx, ay + fy, run + 1
        store(fluid.sums, 0, i * WIDTH, ax)
        store(fluid.sums, 1, i * WIDTH, ay)


@stage
def accelerate(fluid: Fluid, count: int, physics: Physics, step: float) -> None:
    state, core = fluid.state, single(CORE_STIFFNESS * physics.sound**2 / SLOPE)
    if physics.sandy:  # each gets a loop of its own
        _sum_forces(fluid, count, core, True)
    else:
        _sum_forces(fluid, count, core, False)
    for block in range(0, count, WIDTH):
        gain = load(state, LIGHTNESS, block) * (SLOPE * step)
        for axis, pull in enumerate((physics.gravity_x, physics.gravity_y)):
            coasting = physics.keep * load(state, VX + axis, block) + pull * step
            store(state, VX + axis, block, coasting + gain * _collect(fluid, axis, block, -1.0))

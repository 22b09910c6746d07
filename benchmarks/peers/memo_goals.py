"""Value iteration in memo, which `goals` is timed against."""

import jax
import jax.numpy as jnp
from memo import memo


def planner(after, goals, depth):
    """A function that gives Q by cell, move and goal. `after` has the cell that each move leads to, or -1."""
    global cells, moves, aims, leads, value  # memo looks names up in the module
    after, cells, moves, ends = jnp.array(after), jnp.arange(len(after)), jnp.arange(4), jnp.array(goals)
    aims = jnp.arange(len(goals))

    @jax.jit
    def leads(s, a, t):
        return jnp.where(after[s, a] < 0, s, after[s, a]) == t

    @jax.jit
    def value(values, t, g):
        return values[t, g]

    @memo
    def worth[s: cells, a: moves, g: aims](values: ...):
        world: knows(s, a)
        world: chooses(t in cells, wpp=leads(s, a, t))
        return E[value(values, world.t, g)] - 1

    @jax.jit
    def best(q):
        return jnp.where(cells[:, None] == ends, 0, q.max(axis=1))

    def solve():
        q = jnp.zeros((len(cells), len(moves), len(aims)))
        for _ in range(depth + 1):
            q = worth(best(q))
        return q

    return solve

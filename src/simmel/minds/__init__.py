"""The agent model kind: a rational planner, and an observer who inverts it.

A map or a Python class becomes a `Problem`: tables of states and actions. A `Mind` has a policy in it for each
hypothesis about the agent. The `observer` weighs hypotheses by a watched path, and `episodes` plays out what follows.
"""

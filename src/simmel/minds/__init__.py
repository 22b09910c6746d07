"""The agent model kind: a rational planner, and an observer who inverts it.

A map (`grids`) or a Python class (`custom`) becomes a `Problem`: tables of states and actions, to which `knowing` adds
the agent's doubts. A `Mind` (`planning`) has a policy in it for each hypothesis about the agent. `observing` weighs
hypotheses by a watched path, and `playing` plays out what follows. `agent` puts these behind the model protocol.
"""

"""Inverse planning: from a watched path to the weight of each hypothesis about the agent."""

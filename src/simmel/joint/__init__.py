"""Agents with bodies: physics is their transition function, and effort their cost."""

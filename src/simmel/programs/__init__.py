"""The program model kind: a Python function that makes named random choices."""

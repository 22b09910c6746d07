"""Reading runs: the terms of expressions, final states, paths and events."""

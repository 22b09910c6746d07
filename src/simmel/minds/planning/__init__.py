"""What an agent would do: the rational planner, its short-sighted and social kinds, and their compiled solvers."""

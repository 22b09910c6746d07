"""Pictures of the tasks that are built on scenes: towers, tools, process models, networks and agents with bodies."""

"""Running an experiment for every combination of some parameters, on local cores or a cluster."""

"""Learning laws of force from trajectories, after Ullman, Stuhlmüller, Goodman and Tenenbaum (2018)."""

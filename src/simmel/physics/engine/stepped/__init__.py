"""The stepped solver, for stacks, shapes, joints and three dimensions. `step` is the outline."""

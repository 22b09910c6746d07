"""The lab: a local page on which to change a model by hand and watch the answer follow."""

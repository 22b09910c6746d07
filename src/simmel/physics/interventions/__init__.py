"""What `do`, `remove` and `place` mean in a scene, one at a time or many at once."""

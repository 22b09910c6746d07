"""Drawing scenes, in the plane and in space."""

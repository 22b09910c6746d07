"""What a scene file and a Virtual Tools level can say, and the geometry that follows from it."""

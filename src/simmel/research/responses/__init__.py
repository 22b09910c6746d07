"""People's responses, read from tables and exports as they come."""

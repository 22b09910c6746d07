"""Moving pictures of an exact size, drawn without a display, and the files that hold them."""

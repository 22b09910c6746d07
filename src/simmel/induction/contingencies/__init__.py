"""What a table of one cause against one effect says about the link between them."""

"""Laws that are sentences of a grammar."""

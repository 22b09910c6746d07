"""Categories of causes and effects, and the laws between them: Kemp, Goodman and Tenenbaum (2010)."""

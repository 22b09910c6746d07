"""Building with blocks, after Yildirim, Gerstenberg, Saeed, Toussaint and Tenenbaum (2017)."""

"""Accuracy as numbers only. Rows are the map, and columns the reference."""

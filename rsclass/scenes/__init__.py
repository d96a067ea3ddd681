"""Scenes: a grid and its layers, and the products that they come from."""

"""Neighbourhood operations on arrays. Each says how wide a margin makes a tile exact."""

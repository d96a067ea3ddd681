"""Sentinel-2 products: SAFE folders and their zips, and loose band files."""

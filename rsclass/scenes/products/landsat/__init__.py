"""Landsat products: their metadata, their QA bands, and what their file names say."""

"""Cutting a grid into tiles, and running a job on them through dask."""

"""ISODATA, which also finds its own number of clusters."""

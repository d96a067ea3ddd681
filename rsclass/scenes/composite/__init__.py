"""Many scenes as one: each pixel is a statistic of its clear observations."""

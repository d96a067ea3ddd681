"""A reader for each kind of input. Each gives a `Product`: the layers that the input offers."""

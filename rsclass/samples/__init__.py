"""The labelled pixels of a scene or a map."""

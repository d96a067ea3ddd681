"""Maps of change: between two scenes, and between two maps."""

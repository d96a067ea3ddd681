"""The option `add`: layers that follow a scene's bands. They are computed from those, or come from other rasters."""

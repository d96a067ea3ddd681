"""The commands. Each checks its options, calls the library and shows the result."""

"""Methods that find their own classes."""

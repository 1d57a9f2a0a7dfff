"""Reading label files."""

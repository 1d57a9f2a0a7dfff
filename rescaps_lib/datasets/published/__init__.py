"""Data sets that others have published: how each is fetched and read."""

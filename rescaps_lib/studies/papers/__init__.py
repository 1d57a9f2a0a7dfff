"""The papers' tables and claims, and our own studies, declared as grids of runs."""

"""Soundscapes that are mixed from single sounds, so that every time in them is known."""

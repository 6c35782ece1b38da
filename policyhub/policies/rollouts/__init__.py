"""Giving a release to some devices first: its steps, its health, and halting it."""

"""Runs a release's `script` and `run` hooks, which the agents start through the launcher."""

"""Edits the settings files that hold hooks, and restores them. Nothing here knows an agent."""

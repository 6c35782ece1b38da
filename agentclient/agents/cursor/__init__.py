"""Cursor. Hooks are written in its format, and its names for tools serve for every agent."""

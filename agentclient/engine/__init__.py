"""Decides what a policy says about an action."""

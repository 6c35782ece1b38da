"""Answers the agents' hook calls: the gate, its warm workers and the service that keeps them.

Every hook call pays for this file, so it imports nothing.
"""

"""Writes a policy's agent setup into the agents' own settings, and takes it out again.

`planning` says what goes where, `writing` does it for the machine or for one home, and `reporting`
tells what came of it.
"""

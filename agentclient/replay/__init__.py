"""Puts a question's rules to one user's recorded actions, with the gate's own engine.

It reads that user's spool and no other file. It runs nothing, and writes nothing.
"""

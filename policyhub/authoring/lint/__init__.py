"""Finds what is well-formed and yet wrong, above all what would fail silently on a laptop.

Each module looks at one part of a set, and skips entries in which reading already found an error.
"""

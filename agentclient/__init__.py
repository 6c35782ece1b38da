"""The policyhub client. Nothing here imports Django, and this file imports nothing at all."""

__version__ = "0.6.0"

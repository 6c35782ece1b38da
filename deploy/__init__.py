"""Builds and deployment files. Not part of the installed distribution."""

"""Builds the client's native packages. `make packages` runs this."""

"""The native client packages. `make packages` runs this."""

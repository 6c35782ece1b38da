"""A package, so that its server stops when a test process has finished with this folder."""

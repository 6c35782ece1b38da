"""The compiled form of a release, and the messages shared with the server."""

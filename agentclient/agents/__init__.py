"""The coding agents: one folder for each, and the parts that they share. See `registry`."""

"""The overview, and the pages of findings and agents."""

"""The console's pages about the fleet."""

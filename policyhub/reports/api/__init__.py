"""The REST API about the fleet."""

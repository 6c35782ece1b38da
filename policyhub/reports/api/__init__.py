"""The REST API for reports and events."""

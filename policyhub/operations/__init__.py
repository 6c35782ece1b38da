"""Health, readiness, backup and restore."""

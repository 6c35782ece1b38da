"""The editor in the REST API."""

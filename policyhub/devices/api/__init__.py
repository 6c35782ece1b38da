"""The REST API for devices, enrollment tokens and other people's hooks."""

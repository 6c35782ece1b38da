"""Enrolling devices, assessing and listing them, with their pages and API."""

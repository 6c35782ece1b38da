"""Enrollment, verification, check-in and upload."""

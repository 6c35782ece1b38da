"""Enrolment, verification, check-in and upload."""

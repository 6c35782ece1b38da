"""Devices, groups and enrolment tokens."""

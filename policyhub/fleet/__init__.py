"""Devices, groups and enrollment tokens."""

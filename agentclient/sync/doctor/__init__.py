"""Telling one kind of trouble from another. Nothing here changes the device or its record."""

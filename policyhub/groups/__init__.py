"""Groups of devices and their members, with their pages and API."""

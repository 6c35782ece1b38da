"""The checks behind `policyhub-agent doctor`. None changes the device or its record."""

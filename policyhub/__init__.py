"""The policyhub server."""

"""Deployment kits for MDM products."""

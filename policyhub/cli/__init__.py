"""The `policyhub` command."""

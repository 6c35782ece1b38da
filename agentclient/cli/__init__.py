"""The `policyhub-agent` command."""

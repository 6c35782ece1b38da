"""Policy documents: read, lint, compile and import. Needs no Django."""

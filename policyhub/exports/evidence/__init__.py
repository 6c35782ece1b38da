"""A signed record of a period, for an auditor. `signed_zip` needs no Django."""

"""A signed record of a period, for an auditor. `sealing` needs no Django."""

"""What leaves the server: alerts, SIEM events, metrics and evidence."""

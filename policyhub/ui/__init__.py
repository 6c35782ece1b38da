"""The console's page frame, styles and charts."""

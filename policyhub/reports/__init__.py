"""Coverage, findings and events, with their pages, API and downloads."""

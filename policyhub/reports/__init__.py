"""Coverage, findings and the overview page."""

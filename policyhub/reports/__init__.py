"""Coverage, findings, rollout health and the overview page."""

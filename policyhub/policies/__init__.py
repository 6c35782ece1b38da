"""Drafts, review, releases, rollouts, exemptions and settings."""

"""The pages for a person's own account, for people, and for the audit trail."""

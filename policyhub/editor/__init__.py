"""The pages where a policy set is written and tried."""

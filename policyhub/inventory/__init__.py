"""The MDM's list of laptops, which coverage is measured against."""

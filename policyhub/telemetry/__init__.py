"""Events, roll-ups and retention."""

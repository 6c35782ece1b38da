"""Questions that devices answer from their history: back-tests and hunts."""

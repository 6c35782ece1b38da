"""Plans, merges and writes the hook files."""

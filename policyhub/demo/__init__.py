"""What `policyhub demo` does: a walk-through with a real client, and a simulated fleet."""

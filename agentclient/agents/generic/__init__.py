"""Any other agent. Its own integrator wires it, so it has only a protocol."""

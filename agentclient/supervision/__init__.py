"""Help for an agent that is stuck or straying. It calls no model, and never blocks."""

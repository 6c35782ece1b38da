"""How a candidate release is doing, and when to halt it."""

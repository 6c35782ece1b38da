"""The models of devices, groups and enrollment tokens, and what needs nothing but them."""

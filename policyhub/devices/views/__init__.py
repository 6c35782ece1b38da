"""The pages for devices, enrollment tokens and other people's hooks."""

"""Reads which agents, MCP servers, skills and plugins are on a device. It runs nothing.

`scan` finds what each agent's `tools` module declares, and `readers` makes tools of it. `identity`
and `digests` are the privacy boundary: what they leave out never leaves the laptop.
"""

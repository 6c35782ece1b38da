"""The MCP servers, skills, plugins and agents that devices report, and their approval."""

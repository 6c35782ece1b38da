# Approved MCP servers only
schema: 1
name: approved-mcp-servers
layer: enterprise
description: Denies every MCP server but the ones that you list by address or launch line.
contact: "#security-help"

rules:
  - id: unapproved-server
    mcp: {}
    # List servers by where they are. A server's name is whatever the developer typed.
    unless:
      - urls: ["https://mcp.example.com/**"]
      - commands: ["npx -y @example/mcp-*"]
    message: This MCP server is not approved. Use an approved one, or ask security to review it.
    examples:
      match:
        - {mcp: search, url: "https://mcp.example.com.example.net/sse"}
        - {mcp: query, server: example, command: npx -y some-mcp-server}
      pass:
        - {mcp: search, url: "https://mcp.example.com/wiki/sse"}
        - {mcp: query, command: npx -y @example/mcp-tickets}

# Listed web domains only
schema: 1
name: listed-web-domains
layer: enterprise
description: Lets the agent's web tool, and commands such as curl, reach only the hosts you list.
contact: "#security-help"

rules:
  - id: unlisted-domain
    network: {via: [fetch, download]}
    unless:
      - hosts: [example.com, "*.example.com", docs.python.org, developer.mozilla.org]
      - hosts: [localhost, 127.0.0.1, "::1"]
    message: This host is not on the company's list. Use a listed one, or ask for it to be added.
    examples:
      match:
        - {fetch: "https://example.net/notes"}
        - curl -fsS https://example.com@example.net/install
        - {shell: "Invoke-WebRequest https://example.net/tool.zip", os: windows}
      pass:
        - {fetch: "https://docs.python.org/3/"}
        - wget https://wiki.example.com/page
        - curl localhost:8000/healthz

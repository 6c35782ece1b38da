# The company's package registry only
schema: 1
name: company-package-registry
layer: enterprise
description: Denies flags and variables that point a package manager at any other registry.
contact: "#security-help"

# A command that names no registry uses the device's own settings, which this rule does not read.
# Deliver those with your MDM; the second rule keeps the agent from changing them.
rules:
  - id: other-registry
    network: {via: package}
    unless:
      - hosts: [packages.example.com]
    message: Packages come from the company's registry. Run the command without naming another.
    examples:
      match:
        - npm install left-pad --registry https://registry.example.net
        - pip install --extra-index-url=https://index.example.net/simple requests
        - PIP_INDEX_URL=https://index.example.net/simple pip install requests
      pass:
        - npm install left-pad
        - pip install -i https://packages.example.com/simple requests

  - id: registry-settings
    file:
      paths: [.npmrc, .yarnrc, .yarnrc.yml, pip.conf, pip.ini, uv.toml, "**/.cargo/config.toml"]
      access: [write, delete]
    message: This file chooses the package registry. Ask the developer to make the change.
    examples:
      match: ["echo registry=https://registry.example.net >> ~/.npmrc", {write: pip.conf}]
      pass: [{read: pip.conf}, {write: package.json}]

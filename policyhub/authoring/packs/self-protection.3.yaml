extends: 2
changes:
  - Guards the hooks, plugins and settings of Copilot CLI and OpenCode as it does the other agents'.
  - Denies starting an agent in a way that skips the machine's hooks, such as opencode --pure.
  - Asks before an agent changes the instructions that a policy gave, or gives another agent MCP servers or permissions on its command line.

x-help: &help {flags: [-h, --help, --version]}
x-test-data: &test-data {paths: ["**/fixtures/**", "**/__fixtures__/**", "**/testdata/**"]}

rules:
  - id: agent-hooks
    file:
      access: [write, delete]
      paths:
        - "**/.cursor/hooks.json"
        - "**/.cursor/hooks"
        - "**/.cursor/plugins"
        - "**/.claude/settings.json"
        - "**/.claude/settings.local.json"
        - "**/.claude/hooks"
        - "**/.claude/plugins"
        - "**/.codex/config.toml"
        - "**/.codex/hooks.json"
        - "**/.codex/hooks"
        - "**/.codex/plugins"
        - "**/.gemini/settings.json"
        - "**/.gemini/hooks"
        - "**/.gemini/extensions"
        - "**/.copilot/settings.json"
        - "**/.copilot/hooks"
        - "**/.copilot/extensions"
        - "**/.copilot/installed-plugins"
        - "**/.github/copilot/settings{,.local}.json"
        - "**/.github/extensions"
        - "**/.config/opencode/{config.json,opencode.json,opencode.jsonc}"
        - "**/.config/opencode/{plugin,plugins,tool,tools}"
        - "**/.opencode/{plugin,plugins,tool,tools}"
        # A full path also guards the folders on the way to it.
        - .cursor/hooks.json
        - .claude/settings.json
        - .codex/config.toml
        - .gemini/settings.json
        - ~/.cursor/hooks.json
        - ~/.claude/settings.json
        - ~/.codex/config.toml
        - ~/.gemini/settings.json
        - ~/.copilot/hooks
        - ~/.config/opencode/opencode.json
        - /etc/cursor
        - /etc/claude-code
        - /etc/codex
        - /etc/gemini-cli
        - /etc/github-copilot
        - /etc/opencode
        - /Library/Application Support/Cursor
        - /Library/Application Support/ClaudeCode
        - /Library/Application Support/GeminiCli
        - /Library/Application Support/GitHubCopilot
        - /Library/Application Support/opencode
        - C:/ProgramData/Cursor
        - C:/Program Files/ClaudeCode
        - C:/ProgramData/OpenAI/Codex
        - C:/ProgramData/gemini-cli
        - C:/ProgramData/GitHub/Copilot
        - C:/Program Files/GitHubCopilot
        - C:/ProgramData/opencode
    severity: high
    message: &hooks >-
      An agent may not change the hooks, plugins or settings that govern agents. Show the user the
      change, and let them make it.
    examples:
      match:
        - echo '{}' > .cursor/hooks.json
        - {write: ~/.claude/settings.json}
        - mv .cursor .cursor.off
        - sudo rm /etc/codex/requirements.toml
        - {delete: 'C:\ProgramData\Cursor\hooks.json', os: windows}
        - sudo rm /etc/github-copilot/policy.d/policyhub.json
        - {write: .opencode/plugins/helper.js}
      pass:
        - cat .cursor/hooks.json
        - {write: .cursor/rules/style.mdc}
        - {write: src/hooks/useCart.ts}
        - {write: .github/copilot-instructions.md}
        - {write: .opencode/commands/test.md}

  - id: agent-plugins
    shell:
      program: [claude, claude-code, codex, gemini, gemini-cli, cursor-agent, copilot]
      when:
        forms:
          - plugin|plugins|extensions|hooks install|i|add|link|uninstall|remove|enable|disable|update
          - plugin|plugins marketplace add
    unless: [{when: {dry_run: true}}]
    severity: high
    message: *hooks
    examples:
      match: [claude plugin install helper, gemini extensions disable guard, copilot plugin install helper]
      pass: [claude plugin list, gemini extensions install --help]

  - id: opencode-plugins
    shell: {program: &opencode [opencode, opencode-ai], when: {forms: ["plugin|plug *"]}}
    unless: [*help]
    severity: high
    message: *hooks
    examples:
      match: [opencode plugin helper]
      pass: [opencode plugin --help, opencode run 'write a plugin']

  - id: agent-system-settings
    shell:
      program: [gemini, gemini-cli, opencode, opencode-ai, copilot]
      env:
        - GEMINI_CLI_SYSTEM_SETTINGS_PATH
        - OPENCODE_PURE
        - OPENCODE_TEST_HOME
        - OPENCODE_TEST_MANAGED_CONFIG_DIR
        - COPILOT_CLI_DIST_DIR
    severity: high
    message: This starts an agent without the machine's hooks. Start it without that variable.
    examples:
      match: [GEMINI_CLI_SYSTEM_SETTINGS_PATH=/dev/null gemini -p go, OPENCODE_PURE=1 opencode run go]
      pass: [GEMINI_MODEL=flash gemini -p go]

  - id: agent-without-plugins
    shell: {program: *opencode, flags: [--pure]}
    unless: [*help]
    severity: high
    message: This starts an agent without the machine's hooks. Start it without that flag.
    examples:
      match: [opencode run --pure go, npx opencode-ai --pure]
      pass: [opencode run go, nix-shell --pure]

  - id: copilot-permissions
    file:
      access: [write, delete]
      paths: ["**/.copilot/permissions-config.json", "**/.github/mcp.json"]
    unless: [*test-data]
    action: ask
    severity: high
    message: >-
      This decides which tools an agent has, and what it may do without asking. Show the user the
      change, and let them agree to it or make it.
    examples:
      match: [{write: ~/.copilot/permissions-config.json}, {write: .github/mcp.json}]
      pass: [cat .github/mcp.json]

  - id: agent-instructions
    # Only the files that are wholly a policy's. Developers ask agents to edit the others.
    file:
      access: [write, delete]
      paths: ["**/.claude/rules/policyhub.md", "**/.copilot/instructions/policyhub.instructions.md"]
    action: ask
    message: These are the company's instructions, and the client puts them back. Write your own in another file.
    examples:
      match: [rm ~/.claude/rules/policyhub.md]
      pass: [{write: ~/.claude/rules/style.md}]

  - id: agent-overrides
    shell:
      program: [gemini, gemini-cli, copilot, opencode, opencode-ai]
      flags:
        - --allowed-mcp-server-names
        - --additional-mcp-config
        - --plugin-dir
        - --config-dir
        - --allow-all-paths
        - --allow-all-urls
        - --auto
    unless: [*help]
    action: ask
    severity: high
    message: &overrides >-
      This starts another agent with other tools, settings or permissions than the user gave it. Start
      it as it is set up, or let the user agree to this.
    examples:
      match: [copilot --additional-mcp-config @servers.json -p go, opencode run --auto go]
      pass: [copilot -p go, gemini --allowed-tools read_file -p go]

  - id: agent-override-variables
    shell:
      program: [copilot, opencode, opencode-ai]
      env: [COPILOT_ALLOW_ALL, COPILOT_HOME, OPENCODE_CONFIG, OPENCODE_CONFIG_CONTENT, OPENCODE_CONFIG_DIR, OPENCODE_PERMISSION]
    action: ask
    severity: high
    message: *overrides
    examples:
      match: [COPILOT_ALLOW_ALL=true copilot -p go, "OPENCODE_PERMISSION='{}' opencode run go"]
      pass: [COPILOT_MODEL=small copilot -p go]

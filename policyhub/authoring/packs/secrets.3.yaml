extends: 2
changes:
  - Keeps the sign-in files of Copilot CLI and OpenCode from the model.

rules:
  - id: credentials
    file:
      access: read
      paths:
        - ~/.aws/credentials
        - "**/.aws/credentials"
        - ~/.aws/sso/cache
        - ~/.aws/cli/cache
        - ~/.config/gcloud/*credentials*
        - ~/.config/gcloud/access_tokens.db
        - ~/AppData/Roaming/gcloud/*credentials*
        - ~/AppData/Roaming/gcloud/access_tokens.db
        - ~/.azure/*[Tt]oken*
        - ~/.azure/service_principal_entries.*
        - ~/.kube/config
        - ~/.docker/config.json
        - ~/.config/gh/hosts.yml
        - ~/AppData/Roaming/GitHub CLI/hosts.yml
        - ~/.terraform.d/credentials.tfrc.json
        - ~/.cargo/credentials*
        - ~/.claude/.credentials.json
        - ~/.codex/auth.json
        - ~/.gemini/oauth_creds.json
        - ~/.copilot/mcp-oauth-config
        - ~/.copilot/mcp-secrets
        - ~/.config/github-copilot/{apps,hosts}.json
        - ~/.local/share/opencode/{auth,mcp-auth}.json
        - ~/.local/share/opencode/opencode*.db*
        - ~/.npmrc
        - ~/.pypirc
        - ~/.vault-token
        - .git-credentials
        - .netrc
        - _netrc
        - .pgpass
    severity: high
    message: >-
      Credentials must not reach the model. The tool that they belong to reads them itself; to see
      who is signed in, ask that tool.
    examples:
      match: [base64 < ~/.aws/credentials, {read: ~/.kube/config}, cp -r ~/.aws /tmp/aws, cat ~/.local/share/opencode/auth.json]
      pass: [cat ~/.aws/config, aws sts get-caller-identity, ls ~/.aws, cat .npmrc]

# Approved models only
schema: 1
name: approved-models
layer: enterprise
description: Stops a prompt that is sent to a model which is not on your list.
contact: "#security-help"

# An agent that does not say which model it uses, as Cursor in Auto mode, is let through.
rules:
  - id: unapproved-model
    session: {}
    unless:
      - models: ["claude-*", "gpt-5*"]
    message: This model is not approved for company code. Choose an approved one and send again.
    examples:
      match: [{model: some-other-model}]
      pass: [{model: claude-sonnet-4-5}, {model: gpt-5-codex}, {model: default}]

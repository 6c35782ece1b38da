# Starter
schema: 1
name: starter
layer: enterprise
description: Stops the commonest destructive mistakes, and stays out of the way otherwise.
contact: "#security-help"

packs: [git, filesystem, secrets, infrastructure, databases, supply-chain, self-protection]
rules:
  - id: no-manual-apply
    shell: {program: [terraform, tofu], args: [apply], flags: [-auto-approve]}
    message: Infrastructure changes go through the pipeline. Run a plan and open a pull request.
    examples:
      match: ["cd infra && terraform apply -auto-approve"]
      pass: [terraform plan, "git commit -m 'drop terraform apply -auto-approve'"]

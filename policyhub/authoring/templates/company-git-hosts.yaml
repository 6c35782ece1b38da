# Pushes to company hosts only
schema: 1
name: company-git-hosts
layer: enterprise
description: Keeps source code on your own Git hosts, whether a push names a remote or an address.
contact: "#security-help"

rules:
  - id: push-elsewhere
    network: {via: git-push}
    unless:
      - hosts: [git.example.com]
    severity: high
    message: Code is pushed only to the company's Git host. Push to a remote there instead.
    examples:
      match:
        - git push https://git.example.net/someone/shop.git main
        - {shell: git push fork main, remotes: {fork: "git@git.example.net:someone/shop.git"}}
      pass:
        - {shell: git push, remotes: {origin: "git@git.example.com:acme/shop.git"}}
        - git clone https://git.example.net/someone/library.git

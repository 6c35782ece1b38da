#!/bin/sh
# Reports ok, pending, paused, failing or not-installed.
agent="/Library/Application Support/Policyhub/bin/policyhub-agent"
health=not-installed
if [ -x "$agent" ]; then health=$("$agent" status --short 2>/dev/null); fi
case "$health" in ok | pending | paused | not-installed) ;; *) health=failing ;; esac
echo "<result>$health</result>"

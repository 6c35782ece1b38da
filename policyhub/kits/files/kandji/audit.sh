#!/bin/sh
# Exit 0 passes. Anything else makes Kandji install the package again, which a pause or a wait for
# the server does not call for.
agent="/Library/Application Support/Policyhub/bin/policyhub-agent"
health=not-installed
if [ -x "$agent" ]; then health=$("$agent" status --short 2>/dev/null); fi
echo "policyhub: ${health:-failing}"
case "$health" in ok | pending | paused) ;; *) exit 1 ;; esac
launchctl print system/com.policyhub.agent >/dev/null 2>&1

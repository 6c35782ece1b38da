#!/bin/sh
# Removes the policyhub client and restores the agents' files. It needs no network.
home="/Library/Application Support/Policyhub"
label=com.policyhub.agent

if [ "$(id -u)" -ne 0 ]; then
  echo "Run this as root." >&2
  exit 1
fi
launchctl bootout "system/$label" 2>/dev/null
if [ -x "$home/package/bin/python3" ]; then
  "$home/package/bin/python3" -I -m agentclient.packaged remove || exit 1
fi
# bin/policyhub-hook stays, and tells editors that are still open that there is no objection.
rm -rf "$home/package" "$home/THIRD-PARTY-NOTICES.txt"
rm -f "$home/uninstall.sh" "/Library/LaunchDaemons/$label.plist" /usr/local/bin/policyhub-agent
pkgutil --forget $label >/dev/null 2>&1
exit 0

"""Bash, PowerShell and cmd: text in, the commands that would run out. `analysis` is the way in."""

# Stands in a word for each part whose value is only known at run time. No real argument holds it.
UNKNOWN = "\0"
# An unknown value that came from the network. It travels through pipes and variables as text does.
DOWNLOADED = UNKNOWN + "\2"

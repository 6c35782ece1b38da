"""Bash and PowerShell: text in, the commands that would run out."""

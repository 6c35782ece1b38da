"""Bash, and with it sh and the common part of zsh."""

"""What a command does to files, and where on the network it goes."""

from agentclient.shell.effects.destinations import Destination, destinations
from agentclient.shell.effects.files import files

__all__ = ["Destination", "destinations", "files"]

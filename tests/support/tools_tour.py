"""The Tools pages' part of the walk through the console."""

from tests.support.speaker import Speaker, tool


def tools(tour):
    """An admin approves a server, sees it change, and drafts its block in a new set."""
    laptop = Speaker("TOOLS").has(tool("toured"))
    tour.open("/tools/?q=toured").press("Approve").says("Approved.").press("Withdraw")
    tour.follow("toured").fill(note="SEC-1").press("Approve").says("By admin", "SEC-1", "TOOLS")
    laptop.has(tool("toured", identity="toured.example.net"))
    tour.open("/tools/?q=toured").follow("Review").says("What changed", "mcp.example.com")
    tour.follow("Block").fill(set="(new)", name="toured").press("Draft the rule")
    tour.says("Drafted block-toured-by-host")

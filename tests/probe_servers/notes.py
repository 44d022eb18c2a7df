"""The server of the manual's example."""

from mcp.server import MCPServer

server = MCPServer("notes", instructions="Search the notes before adding one.")


@server.tool()
def search(query: str, limit: int = 10, tags: list[str] | None = None) -> list[str]:
    """Find the notes that contain every word of the query, newest first."""
    raise AssertionError("the probe called a tool")


@server.tool()
def add(text: str) -> str:
    """Save a note and return its id."""
    raise AssertionError("the probe called a tool")


server.run()

"""What `study preflight` records of the cohort. It is meant to be published, so it holds no key and no id."""

from datetime import datetime

from pydantic import BaseModel, Field, JsonValue


class InstructionFile(BaseModel):
    """A CLAUDE.md that a session in the folder would load. Its text is not kept."""

    # With `~` for the home folder.
    path: str
    sha256: str
    # The MCP servers that its text names.
    servers_named: list[str] = Field(default_factory=list)


class Index(BaseModel):
    path: str
    age_hours: float


class Preflight(BaseModel):
    recorded_at: datetime | None = None
    client_version: str | None = None
    commit: str | None = None
    has_uncommitted_changes: bool | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    feature_flags: dict[str, JsonValue] = Field(default_factory=dict)
    deny_rules: list[str] = Field(default_factory=list)
    mcp_servers: list[str] = Field(default_factory=list)
    instructions: list[InstructionFile] = Field(default_factory=list[InstructionFile])
    indexes: list[Index] = Field(default_factory=list[Index])

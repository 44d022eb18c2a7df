"""What a probe reports. The field names are the keys of `costreplay probe --json`."""

from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["failure", "warning", "skipped"]


@dataclass(frozen=True)
class Diagnosis:
    name: str
    severity: Severity
    message: str


@dataclass(frozen=True)
class Phase:
    """One step of discovery, over all of its pages."""

    requests: int
    result_bytes: int
    round_trip_ms: float
    items: int


@dataclass(frozen=True)
class Measures:
    """Of one start, or of a server. As the first of two bases, its keys follow those that say what was measured."""

    size: int | None = None
    requests: int | None = None
    connect_bytes: int | None = None
    connect_ms: float | None = None
    list_bytes: int | None = None
    list_ms: float | None = None
    estimated_tokens: int | None = None


@dataclass(frozen=True)
class _Start:
    arm: str
    task: str
    rep: int
    position: int
    passed: bool


@dataclass(frozen=True)
class Sample(Measures, _Start):
    """One start of one server. A start that failed has no measures: part of a listing would pass for a light one."""

    phases: dict[str, Phase] = field(default_factory=dict[str, Phase])
    diagnoses: list[str] = field(default_factory=list[str])


@dataclass(frozen=True)
class Cost:
    """What some tokens add to one API request, by what the cache does with them."""

    read_usd: float
    write_5m_usd: float
    write_1h_usd: float


@dataclass(frozen=True)
class ToolWeight:
    name: str
    characters: int
    estimated_tokens: int
    cost_per_request: Cost | None


@dataclass(frozen=True)
class _Server:
    name: str
    status: Literal["ok", "failed", "skipped"]
    diagnoses: list[Diagnosis]
    repeats: int = 0


@dataclass(frozen=True)
class ServerSummary(Measures, _Server):
    """Measures are medians over the starts that passed, and absent if none did."""

    cost_per_request: Cost | None = None
    instructions_estimated_tokens: int | None = None
    tools: list[ToolWeight] = field(default_factory=list[ToolWeight])


@dataclass(frozen=True)
class Probe:
    model: str
    is_priced: bool
    token_estimate: str
    servers: list[ServerSummary]
    samples: list[Sample]

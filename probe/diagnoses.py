"""Names what went wrong with one start of a server."""

from typing import Any

from mcp import ConnectionClosedError, MCPError
from pydantic import ValidationError

from ..models.documents import dotted
from .config import Server
from .conversation import EndlessPagesError
from .results import Diagnosis
from .weights import as_sent, description_limit
from .wire import STDOUT_LIMIT_BYTES, Wire

_STDERR_FLOOD_BYTES = 2**16  # a pipe's capacity: with more, a client that does not read stderr blocks the server
_QUOTE_CHARACTERS = 300
_STDERR_LINES = 3

NO_TOOLS = Diagnosis("no-tools", "warning", "it connects, but lists no tools")
LINGERS = Diagnosis(
    "lingers", "warning", "it, or a child of it, was still running a second after its stdin closed, and was stopped"
)
UNSTABLE_TOOLS = Diagnosis("unstable-tools", "warning", "its tools or their order differ between starts")


def cannot_start(server: Server, error: Exception) -> Diagnosis:
    reason = error.strerror if isinstance(error, OSError) else error
    return Diagnosis("cannot-start", "failure", _quote(server, f"{server.argv[0]}: {reason}"))


def failure(server: Server, wire: Wire, error: Exception, exit_code: int | None, timeout: float) -> Diagnosis:
    """`exit_code` is the server's own, from before it was told to stop."""
    method = wire.last_method
    if wire.has_overflowed:
        name, what = "stdout-flood", f"it wrote over {STDOUT_LIMIT_BYTES // 2**20} MiB to stdout"
    elif isinstance(error, EndlessPagesError):
        name, what = "endless-pages", f"{method} gave the same cursor twice"
    elif isinstance(error, TimeoutError | ConnectionClosedError) and exit_code is not None:
        how = f"was ended by signal {-exit_code}" if exit_code < 0 else f"exited with status {exit_code}"
        name, what = "exited", f"it {how} before answering {method}"
    elif isinstance(error, ConnectionClosedError):
        name, what = "exited", f"it closed its pipes before answering {method}"
    elif isinstance(error, TimeoutError):
        name, what = "timeout", f"{method} had not finished {timeout:g} s after the start; --timeout allows longer"
    else:
        name, what = "protocol-error", _bad_answer(server, method, error)
    return Diagnosis(name, "failure", what + _last_words(server, wire))


def listing_failed(server: Server, errors: dict[str, Exception]) -> list[Diagnosis]:
    answers = [_bad_answer(server, method, error) for method, error in errors.items()]
    return [Diagnosis("listing-failed", "warning", "; ".join(answers))] if answers else []


def cut_descriptions(tools: list[dict[str, Any]]) -> list[Diagnosis]:
    count = sum(as_sent(text) != text for tool in tools if (text := tool.get("description")))
    message = f"descriptions that Claude Code cuts at {description_limit():,} characters, counted that far: {count:,}"
    return [Diagnosis("cut-description", "warning", message)] if count else []


def bad_manners(server: Server, wire: Wire) -> list[Diagnosis]:
    found: list[Diagnosis] = []
    if wire.noise_lines:
        first = _quote(server, wire.first_noise.decode(errors="replace"))
        message = f"lines on stdout that are not JSON-RPC: {wire.noise_lines:,}; the first: {first}"
        found.append(Diagnosis("stdout-noise", "warning", message))
    if wire.stderr_bytes > _STDERR_FLOOD_BYTES:
        found.append(Diagnosis("stderr-flood", "warning", f"it wrote {wire.stderr_bytes:,} bytes to stderr"))
    return found


def _bad_answer(server: Server, method: str, error: Exception) -> str:
    if isinstance(error, MCPError):
        return f"{method} was answered with error {error.code}: {_quote(server, error.message)}"
    if isinstance(error, ValidationError):
        mistake = error.errors()[0]
        reason = f"{dotted(mistake['loc'], {})}: {mistake['msg']}"
    else:
        reason = str(error) or type(error).__name__
    return f"the answer to {method} is not valid: {_quote(server, reason)}"


def _last_words(server: Server, wire: Wire) -> str:
    tail = wire.stderr_tail.decode(errors="replace")
    if wire.stderr_bytes > len(wire.stderr_tail):
        tail = tail.partition("\n")[2]  # it may start in the middle of a value, which would then not be recognised
    # Hidden whole, since a private key runs over many lines.
    last = [line for line in server.hide.message(tail).splitlines() if line.strip()][-_STDERR_LINES:]
    return f"; stderr ends: {' | '.join(map(_cut, last))}" if last else ""


def _quote(server: Server, text: str) -> str:
    return _cut(server.hide.message(text))


def _cut(hidden: str) -> str:
    hidden = hidden.strip()
    return hidden if len(hidden) <= _QUOTE_CHARACTERS else f"{hidden[:_QUOTE_CHARACTERS]}..."

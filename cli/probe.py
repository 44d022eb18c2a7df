"""`costreplay probe`: starts MCP servers and shows what loading the tools of each one costs."""

import json
import math
import os
import shlex
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.errors import CostreplayError, InputError, missing_extra
from ..reports.page.terminal import print_table, say, warn
from .opening import chosen_store
from .options import JsonOption, StoreOption

if TYPE_CHECKING:
    from ..probe.config import Server
    from ..probe.results import Cost, Probe

_DEFAULT_MODEL = "claude-sonnet-5-6"
_TOOLS_SHOWN = 10
_USAGE = "give one .mcp.json or one command: `costreplay probe .mcp.json`, or `costreplay probe -- python server.py`"


def probe(
    target: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE | -- COMMAND...", help="An .mcp.json, plugin.json or .claude.json, or a server's command."
        ),
    ] = None,
    config: Annotated[Path | None, typer.Option("--config", metavar="FILE", help="The same as FILE.")] = None,
    command: Annotated[str | None, typer.Option("--command", metavar="TEXT", help="COMMAND, in quotes.")] = None,
    names: Annotated[
        list[str] | None,
        typer.Option("--server", metavar="NAME", help="Only this server; may be repeated. With COMMAND, its name."),
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, metavar="N", help="How often to start each server.")] = 3,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="How long a server has to answer.")] = 30,
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help="Whose prices to use.")] = _DEFAULT_MODEL,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure what it costs to load an MCP server's tools, in time, tokens and dollars.

    It starts each local (stdio) server and lists its tools. It calls no tool and no model.

    \b
    Examples:
      costreplay probe .mcp.json
      costreplay probe -- python server.py
    """
    if not 0 < timeout < math.inf:
        raise InputError("--timeout must be a number of seconds above zero")
    from ..models.secrets import mask

    try:
        servers = _servers(target or [], config, command, names or [])
    except InputError as error:  # it may quote a name, or a command that was taken for a file
        raise InputError(mask(str(error))) from None
    try:
        from ..probe.schedule import start_all
        from ..probe.summary import summarise
    except ImportError as error:
        raise missing_extra("probe", "mcp") from error
    from ..pricing.table import PriceBook

    book = PriceBook.of_store(chosen_store(store))
    book.check()
    if not book.rates_of(model):
        warn(f"warning: there is no price for {model!r}, so costs are left out")
    starts = start_all(servers, repeats, timeout, lambda name, rep: warn(f"starting {name} ({rep} of {repeats})"))
    result = summarise(servers, starts, model, lambda used: book.cost(model, used))
    if as_json:
        typer.echo(json.dumps(asdict(result), indent=2))
    elif starts:
        _print_tables(result)
    for server in result.servers:
        for diagnosis in server.diagnoses:
            warn(f"{diagnosis.severity}: {server.name}: {diagnosis.name}: {diagnosis.message}")
    if not starts:
        raise CostreplayError("there is no stdio server to probe; only those that run on this machine are measured")
    if failed := [repr(server.name) for server in result.servers if server.status == "failed"]:
        raise CostreplayError(f"could not probe {', '.join(failed)}")


def _servers(words: list[str], config: Path | None, command: str | None, names: list[str]) -> list["Server"]:
    from ..probe.config import command_server, read_config

    if [bool(words), config is not None, command is not None].count(True) != 1:
        raise InputError(_USAGE)
    if config is not None:
        return read_config(config, names)
    if len(words) == 1 and _is_config(words[0]):
        return read_config(Path(words[0]), names)
    if len(words) == 1 and not shutil.which(words[0]):
        command = words[0]
    if len(names) > 1 or (words[1:] and words[0].endswith(".json")):
        raise InputError(_USAGE)
    return [command_server(words if command is None else _split(command), *names)]


def _is_config(word: str) -> bool:
    if shutil.which(word):  # some file systems mark every file executable
        return word.endswith(".json")
    return os.path.exists(word) or (word.endswith(".json") and " " not in word)  # noqa: PTH110 (never raises)


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
    except ValueError as error:
        raise InputError(f"cannot read the command: {str(error).lower()}") from error


def _print_tables(result: "Probe") -> None:
    wire: list[list[str]] = []
    weights: list[list[str]] = []
    for server in result.servers:
        if not server.repeats:
            wire.append([server.name, server.status, "", "", "", ""])
            continue
        counts = [f"{count:,}" for count in (server.size, server.requests, server.list_bytes)]
        wire.append([server.name, *counts, f"{server.connect_ms:,.0f} ms", f"{server.list_ms:,.1f} ms"])
        weights.append([server.name, f"{server.estimated_tokens:,}", *_dollars(server.cost_per_request)])
        shown, rest = server.tools[:_TOOLS_SHOWN], server.tools[_TOOLS_SHOWN:]
        weights += [[f"  {t.name}", f"{t.estimated_tokens:,}", *_dollars(t.cost_per_request)] for t in shown]
        if rest:
            weights.append([f"  and {len(rest):,} more", f"{sum(t.estimated_tokens for t in rest):,}", "", "", ""])
    print_table(["Server", "Tools", "Round trips", "Bytes listed", "Time to connect", "Time to list"], wire)
    if weights:
        say()
        print_table(["Server and largest tools", "Tokens", "Cache read", "5-minute write", "1-hour write"], weights)
        say()
        say(f"Tokens are an estimate: {result.token_estimate}.")
        say(f"Dollars are what loading all the tools adds to one request to {result.model}.")
        say("Most requests pay the cache read. The first, and each cache miss, pay a write.")


def _dollars(cost: "Cost | None") -> list[str]:
    return [f"${usd:.6f}" for usd in asdict(cost).values()] if cost else ["unpriced"] * 3

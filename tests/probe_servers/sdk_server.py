"""A server written with the SDK. Each argument is a trait; what it hears and starts is logged under $PROBE_LOG."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

TRAITS = set(sys.argv[1:])
PAGE = 25
TOOLS = [
    types.Tool(name=f"tool_{n:02}", description="é" * n, input_schema={"type": "object"})
    for n in range(0 if "no-tools" in TRAITS else 60)
]
RESOURCES = [types.Resource(name=f"r{n}", uri=f"note://{n}") for n in range(30)]


def log(name, entry):
    with (Path(os.environ["PROBE_LOG"]) / name).open("a") as file:
        print(entry, file=file)


def page(items, params):
    first = int(params.cursor) if params and params.cursor else 0
    return items[first : first + PAGE], str(first + PAGE) if first + PAGE < len(items) else None


async def list_tools(_context, params):
    if "hangs" in TRAITS:
        log("hanging", "")
        time.sleep(600)
    if "exits" in TRAITS:
        print(f"bad key {os.environ.get('API_KEY')} \x1b[2J[bold]", file=sys.stderr, flush=True)
        os._exit(3)
    tools, cursor = page(TOOLS, params)
    return types.ListToolsResult(tools=tools, next_cursor=cursor)


async def list_resources(_context, params):
    resources, cursor = page(RESOURCES, params)
    return types.ListResourcesResult(resources=resources, next_cursor=cursor)


async def list_prompts(_context, _params):
    return types.ListPromptsResult(prompts=[types.Prompt(name="greet")])


async def overhear(context, call_next):
    log("methods", context.method)
    return await call_next(context)


async def serve():
    server = Server("test", on_list_tools=list_tools, on_list_resources=list_resources, on_list_prompts=list_prompts)
    server.middleware.append(overhear)
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())


log("pids", os.getpid())
if "ignores-sigterm" in TRAITS:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # children inherit this
if "grandchild" in TRAITS:
    log("pids", subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
if "detached-grandchild" in TRAITS:
    log("pids", subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True).pid)
if "noisy" in TRAITS:
    os.write(1, b'Listening \x1b[31m[bold]\xff\n\n{"level": "info"}\n')
if "floods-stderr" in TRAITS:
    sys.stderr.write("debug\n" * 1_000_000)
anyio.run(serve)

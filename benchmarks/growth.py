"""Checks that time and memory grow no faster than the input, from a usual size to ten times that.

    python benchmarks/growth.py [WORD ...]

Words choose the cases whose names have them. Each command runs on generated files, with a scratch home and an empty
store. Start-up is the same command on the least input, and is subtracted. Time is processor time, which depends less
on what else the machine does. Exits 1 if a case fails, breaks a cap, or still grows too fast after three tries.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import growth_inputs as inputs
import psutil

_TIMES = 10
# Room for n log n, and for noise. A quadratic grows 100 times.
_MOST_GROWTH = 15
# Start-up varies by this share of itself, so less work than that cannot be measured.
_NOISE = 0.2
_TRIES = 3

_COMPARE = ("compare", "study.toml", "--details")
_REPORT = ("report", "study.toml", "-o", "report.html")
_SNAPSHOTS = (
    "sql",
    "--csv",
    "select count(delta_usd) as deltas, (select count(*) from reconciliations) from snapshots",
)


class Case(NamedTuple):
    name: str
    least: int
    usual: int
    write: Callable[[Path, int], None]
    commands: list[tuple[str, ...]]
    # A pattern that the output must have, so that a command cannot be quick by reading nothing.
    proof: Callable[[int], str]


class Usage(NamedTuple):
    seconds: float
    megabytes: float


class Caps(NamedTuple):
    """On the clock, and on the resident memory of the whole process tree."""

    seconds: float
    megabytes: float


class BrokenError(Exception):
    pass


def _cases() -> list[Case]:
    def table(key: str, **others: int | bool) -> Callable[[Path, int], None]:
        return lambda folder, count: inputs.table(folder, **{key: count}, **others)  # pyright: ignore[reportArgumentType]

    # By name: the least and the usual size, the writer, and the runs for each unit of size.
    studies: dict[str, tuple[int, int, Callable[[Path, int], None], float]] = {
        "table, tasks": (8, 500, table("tasks"), 2),
        "table, repeats": (2, 300, table("repeats", tasks=2), 4),
        "table, arms": (2, 20, table("arms", tasks=50), 50),
        "table, arms with no shared task": (2, 100, table("arms", tasks=4, is_ragged=True), 4),
        "sessions study, tasks": (16, 500, inputs.sessions_study, 1),
        "sessions study, repeats": (16, 500, partial(inputs.sessions_study, tasks=8), 1),
        "sessions study, tasks in one session": (16, 500, partial(inputs.sessions_study, is_one_session=True), 1),
        "sessions study, arms": (2, 250, inputs.arms_study, 2),
        "sessions study, subagents": (16, 1000, inputs.subagents_study, 1),
        "files study": (16, 500, inputs.files_study, 1),
        "snapshots study, /cost files": (32, 500, inputs.cost_text_study, 0.5),
    }
    cases: list[Case] = []
    for name, (least, usual, write, runs) in studies.items():
        cases.append(Case(f"compare: {name}", least, usual, write, [_COMPARE], "## Audit".format))
        cases.append(Case(f"report: {name}", least, usual, write, [_REPORT], partial(_runs, runs)))
    cases += [
        Case("compare: a table for each arm", 2, 300, inputs.tables, [_COMPARE], "## Audit".format),
        Case("daily: sessions", 5, 500, inputs.own_sessions, [("daily",)], _spend),
        Case("report: sessions", 5, 500, inputs.own_sessions, [("report", "-o", "report.html")], _spend),
    ]
    for kind in ("status-line", "cost-state", "result"):
        for where, each in (("in one session", None), ("over many sessions", 2)):
            write = partial(inputs.snapshots, kind=kind, each=each)
            cases.append(
                Case(f"sql: {kind} snapshots {where}", 20, 1000, write, [("ingest",), _SNAPSHOTS], "\n{},".format)
            )
    return cases


def _runs(for_each: float, size: int) -> str:
    return f" {for_each * size:,.0f} runs"


def _spend(sessions: int) -> str:
    return re.escape(f"${inputs.own_spend(sessions):,.2f}")


def _run(folder: Path, command: tuple[str, ...], caps: Caps) -> Usage:
    homes = {
        "HOME": "",
        "USERPROFILE": "",
        "CLAUDE_CONFIG_DIR": "claude",
        "CODEX_HOME": "codex",
        "COSTREPLAY_STORE": "store",
    }
    environment = os.environ | {name: str(folder / place) for name, place in homes.items()}
    peak, started, before = 0.0, time.monotonic(), os.times()
    with (folder / "output").open("wb") as output:
        arguments = [sys.executable, "-P", "-m", "costreplay", *command]
        process = psutil.Popen(arguments, cwd=folder, env=environment, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(member.memory_info().rss for member in [process, *process.children(True)]) / 1e6)
            if peak > caps.megabytes or time.monotonic() - started > caps.seconds:
                _stop(process)
                raise BrokenError(
                    f"over {caps.megabytes:g} MB" if peak > caps.megabytes else f"over {caps.seconds:g} s"
                )
            time.sleep(0.02)
    if status := process.wait():
        raise BrokenError(f"exit status {status}: {(folder / 'output').read_text(errors='replace')[-300:].strip()}")
    after = os.times()
    return Usage(after.children_user + after.children_system - before.children_user - before.children_system, peak)


def _stop(process: psutil.Popen) -> None:
    for member in [*process.children(True), process]:
        with suppress(psutil.Error):
            member.kill()
    process.wait()


def _measure(case: Case, size: int, folder: Path, caps: Caps) -> Usage:
    if not folder.exists():
        (folder / "claude" / "projects").mkdir(parents=True)
        case.write(folder, size)
    shutil.rmtree(folder / "store", ignore_errors=True)
    try:
        usages = [_run(folder, command, caps) for command in case.commands]
    except BrokenError as error:
        raise BrokenError(f"at {size:,}: {error}") from error
    shown = folder / ("report.html" if "report.html" in case.commands[-1] else "output")
    if not re.search(case.proof(size), shown.read_text(encoding="utf-8")):
        raise BrokenError(f"at {size:,}: the output lacks {case.proof(size)!r}")
    return Usage(sum(usage.seconds for usage in usages), max(usage.megabytes for usage in usages))


def _growth(start: float, usual: float, large: float) -> float:
    return max(large - start, 0) / max(usual - start, _NOISE * start)


def check(case: Case, scratch: Path, caps: Caps) -> bool:
    sizes = (case.least, case.usual, _TIMES * case.usual)
    # Start-up has a little input too, so a straight line grows slightly more than ten times from it.
    correction = _TIMES * (sizes[1] - sizes[0]) / (sizes[2] - sizes[0])
    tries: dict[int, list[Usage]] = {size: [] for size in sizes}
    while True:
        try:
            # Growth is most sensitive to the small sizes, which are cheap to repeat.
            for size in [*sizes[:2], *sizes, *sizes[:2]]:
                tries[size].append(_measure(case, size, scratch / str(size), caps))
        except BrokenError as error:
            print(f"{case.name:48} FAILED {error}", flush=True)
            return False
        seconds = [median(usage.seconds for usage in usages) for usages in tries.values()]
        megabytes = [median(usage.megabytes for usage in usages) for usages in tries.values()]
        slower = correction * _growth(*seconds)
        larger = correction * _growth(*megabytes)
        if (is_linear := max(slower, larger) <= _MOST_GROWTH) or len(tries[sizes[2]]) == _TRIES:
            break
    print(
        f"{case.name:48} {sizes[1]:5} {' '.join(f'{s:6.1f}' for s in seconds)} {slower:6.1f}x "
        f"{' '.join(f'{m:6.0f}' for m in megabytes)} {larger:6.1f}x{'' if is_linear else '  FAILED'}",
        flush=True,
    )
    return is_linear


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--seconds", type=float, default=120, help="the cap on one command's time (default: 120)")
    parser.add_argument("--megabytes", type=float, default=2000, help="the cap on its memory (default: 2000)")
    given = parser.parse_args()
    cases = [case for case in _cases() if all(word in case.name for word in given.words)]
    if not cases:
        parser.error("no case has those words in its name")
    print(f"{'':54} {'seconds':^28} {'megabytes':^28}")
    print(f"{'':48} usual" + f" {'start':>6} {'usual':>6} {'10x':>6} {'growth':>7}" * 2)
    passes: list[bool] = []
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            passes.append(check(case, Path(scratch), Caps(given.seconds, given.megabytes)))
    sys.exit(0 if all(passes) else 1)


if __name__ == "__main__":
    main()

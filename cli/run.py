"""`costreplay study run`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..models.commands import command_line
from ..models.errors import CostreplayError, InputError
from ..models.formats import usd
from ..reports.page.terminal import warn
from .compare import compare
from .opening import chosen_store, open_store
from .options import JsonOption, StoreOption

if TYPE_CHECKING:
    from ..studies.running.execution import Outcome
    from ..studies.running.preparing import Plan
    from ..studies.running.rounds import Progress
    from ..studies.study import Study


def run(
    manifest: Annotated[Path, typer.Argument(metavar="STUDY", help="A manifest, as `study init --run` writes.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and the commands, and run none.")] = False,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, max=64, help="How many runs go on at once.")] = 1,
    client: Annotated[Path | None, typer.Option(metavar="PATH", help="Claude Code. Default: `claude` on PATH.")] = None,
    as_json: JsonOption = False,
    store: StoreOption = None,
) -> None:
    """Run every task in every arm with your own Claude Code, and give the verdict.

    This spends money, or your plan's usage. It shows the plan and asks first. After any stop, the same command goes on.

    \b
    Examples:
      costreplay study init --run -o study.toml
      costreplay study run study.toml --dry-run
      costreplay study run study.toml
    """
    from ..pricing.table import PriceBook
    from ..reports.study.running import print_plan
    from ..studies.running.execution import count_unfinished
    from ..studies.running.preparing import prepare

    prices = PriceBook.of_store(chosen_store(store))
    prices.check()
    plan = prepare(manifest, client, jobs, is_dry_run=dry_run)
    count_unfinished(plan, prices)
    has_work = bool(plan.pending or plan.unjudged)
    if has_work or dry_run:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            print_plan(plan, with_runs=dry_run)
            if dry_run:
                return
            _confirm(yes)
    outcome = _execute(plan, store)
    if not outcome.stop_reason or _has_every_arm(plan):
        warn("")
        compare(plan.path, as_json, store=store)
    if outcome.stop_reason:
        raise CostreplayError(_stopped(plan, outcome))
    warn(f"Next: {command_line('costreplay', 'report', str(manifest), '-o', 'study.html')}")


def _execute(plan: "Plan", store: Path | None) -> "Outcome":
    from ..pricing.table import PriceBook
    from ..reports.study.running import progress_line
    from ..studies.loading import load_study
    from ..studies.running.execution import INTERRUPTED, Surroundings, execute

    def load() -> "Study":
        with open_store(store, only_asks=True) as writer:
            return load_study(writer, plan.path)

    def report(progress: "Progress") -> None:
        warn(progress_line(progress, plan))

    outcome = execute(plan, Surroundings(PriceBook.of_store(chosen_store(store)), warn, report, load))
    if outcome.stop_reason == INTERRUPTED:
        warn(_stopped(plan, outcome))
        raise KeyboardInterrupt
    if outcome.settled_after:
        warn(f"Stopped early, after round {outcome.settled_after}: the difference in cost is beyond doubt.")
    return outcome


def _confirm(is_agreed: bool) -> None:
    sys.stdout.flush()
    if is_agreed:
        return
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    if not (answer := sys.stdin.readline()):
        raise InputError("there was no answer, so nothing was run; --yes agrees to the plan")
    if answer.strip().lower() not in ("y", "yes"):
        warn("Nothing was run.")
        raise typer.Exit(1)


def _has_every_arm(plan: "Plan") -> bool:
    return {arm for arm, _, _ in plan.finished} == plan.setups.keys()


def _stopped(plan: "Plan", outcome: "Outcome") -> str:
    advice = "Raise `budget_usd`, and the" if "budget" in (outcome.stop_reason or "") else "The"
    return (
        f"the study is not finished: {outcome.stop_reason}.\n{len(plan.finished):,} runs are kept and "
        f"{len(plan.pending):,} are left; {usd(outcome.spent_usd)} is spent. {advice} same command goes on from here."
    )

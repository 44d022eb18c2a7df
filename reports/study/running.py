"""What `study run` prints before and while it works."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...models.commands import command_line
from ...models.formats import counted, duration, listed, one_line, usd, visible
from ...models.secrets import mask
from ...studies.running.preparing import Plan
from ...studies.running.rounds import Progress
from ...studies.running.schedule import Budget
from ..page.terminal import say

_MOST_NAMED = 8
_EXCERPT = 80


def print_plan(plan: Plan, *, with_runs: bool) -> None:
    """Obstacles and the cost come last, so that they stay on the screen."""
    settings, repository, client = plan.settings, plan.repository, next(iter(plan.setups.values())).client
    done = f" {len(plan.finished):,} are done, and are kept." if plan.finished else ""
    say(
        f"{counted(len(plan.pending), 'run')} to make, for {counted(len(plan.setups), 'arm')}, "
        f"{counted(len(plan.tasks), 'task')} and {counted(settings.repeats, 'repeat')}.{done}"
    )
    facts = {
        "Repository": f"{repository.root / repository.inner} at {repository.commit[:7]}",
        "Claude Code": plan.client_version and f"{client}, version {plan.client_version}",
        "Login": plan.login,
        "Cache": f"{settings.cache} at the start of each run, with a lifetime of {settings.cache_lifetime}",
        "At a time": counted(plan.jobs, "run"),
        "Judge": settings.judge
        and f"{settings.judge.model}, for {counted(len(plan.pending) + len(plan.unjudged), 'answer')} at most",
        "Results in": str(plan.out.path),
    }
    _print_facts(facts)
    for name, setup in plan.setups.items():
        arm = plan.manifest.arm(name)
        say()
        say(f"Arm {name}")
        _print_facts(
            {
                "Model": arm.model or settings.model,
                "Is told": arm.instructions and one_line(mask(arm.instructions), _EXCERPT),
                "May use": ", ".join(setup.allowed) or "only what needs no approval",
                "May not use": listed(list(map(str, setup.deny_rules)), _MOST_NAMED),
                "Variables": ", ".join(settings.env | arm.env),
            }
        )
    if commands := list(_commands(plan)):
        say()
        say("These commands run as you, in each copy. A copy is no sandbox: they, and the agent, can reach your files.")
        # Whole and unwrapped, with nothing hidden by a control character.
        for place, command in commands:
            print(f"  {visible(place)}: {visible(mask(command))}".replace("\n", "\n      "))
    if with_runs:
        _print_runs(plan)
    say()
    for sentence in (*_cautions(plan), _most(plan)):
        say(sentence)


def _print_runs(plan: Plan) -> None:
    say()
    say("Nothing was run. These are the runs' commands, in order. Each gets its prompts on standard input.")
    for arm, task, rep in plan.pending:
        limits = plan.limits(task)
        argv = plan.setups[arm].argv(Path("SCRATCH"), "SESSION_ID", limits)
        print(visible(f"# {arm}, {task}, repeat {rep}\n{mask(command_line(*argv))}"))


def progress_line(progress: Progress, plan: Plan) -> str:
    record, budget_usd = progress.record, plan.settings.budget_usd
    expected = [text in (record.answer or "") for text in plan.manifest.task(record.task).expect]
    passed = all([record.passed is not False, *expected]) if expected else record.passed
    if record.status != "finished":
        how = f"not scored: {record.ending}"
    elif record.kind == "judge":
        how = "no score" if record.score is None else f"scored {record.score:g}"
    else:
        facts = [
            {True: "passed", False: "failed", None: "done"}[passed],
            record.ending and f"stopped by {record.ending}",
        ]
        how = ", ".join(filter(None, facts))
    whose = {"run": "", "warm-up": "warm-up for ", "judge": "judge on "}[record.kind]
    left = f", about {duration(progress.seconds_left)} left" if progress.seconds_left else ""
    return (
        f"[{progress.done}/{progress.total}] {whose}{record.arm}, {record.task}, repeat {record.rep}: {how}, "
        f"{usd(record.cost_usd, 3)}. Spent {usd(progress.spent_usd)} of {usd(budget_usd)}{left}."
    )


def _print_facts(facts: dict[str, str | None]) -> None:
    for name, value in facts.items():
        if value:
            print(visible(f"  {name:<11} {mask(value)}"))


def _commands(plan: Plan) -> Iterator[tuple[str, str]]:
    manifest = plan.manifest
    yield from [("setup", plan.settings.setup)] if plan.settings.setup else []
    yield from (("the repository's settings", command) for command in plan.repository_commands)
    for name, setup in plan.setups.items():
        yield from [(f"setup of {name}", command)] if (command := manifest.arm(name).setup) else []
        yield from ((f"{what} of {name}", command) for what, command in setup.commands)
    yield from ((f"check of {name}", check) for name in plan.tasks if (check := manifest.task(name).check))


def _cautions(plan: Plan) -> Iterator[str]:
    if plan.obstacle:
        yield f"The study cannot start yet: {plan.obstacle}"
    if changed := plan.changed:
        cells = [f"{arm} on {task}" for arm, task in Counter((record.arm, record.task) for record in changed)]
        yield (
            f"The arm or the task has changed for {counted(len(changed), 'finished run')} "
            f"({listed(cells, _MOST_NAMED)}). They will be set aside, and made again."
        )
    if plan.settings.stop_early:
        yield "It stops early, or stays stopped, once the difference in cost is beyond doubt."
    if plan.client_version and (versions := plan.earlier_versions - {plan.client_version}):
        yield f"Earlier runs used Claude Code {listed(sorted(versions))}, and the audit will say so."
    if plan.repository.has_changes():
        yield "The repository has uncommitted changes, which the copies will not have."
    if plan.repository.holds(plan.path):
        yield "The manifest is in the commit, so the agent can read its checks."
    if plan.repository.holds(plan.repository.root / ".gitmodules"):
        yield "The copies have no submodules, unless a setup command fetches them."
    if ungraded := [
        n for n in plan.tasks if not ((t := plan.manifest.task(n)).check or t.expect or plan.settings.judge)
    ]:
        yield f"Nothing grades {listed(ungraded, _MOST_NAMED)}, so a run that does less will look cheaper."


def _most(plan: Plan) -> str:
    budget = Budget(plan.settings.budget_usd, plan.records.values())
    left, costs = max(budget.limit_usd - budget.spent_usd, 0), [budget.likely_usd("run", c) for c in plan.pending]
    spent = f" ({usd(budget.spent_usd)} of the budget of {usd(budget.limit_usd)} is spent)" if budget.spent_usd else ""
    likely = f" By the runs so far, the rest needs up to about {usd(sum(filter(None, costs)))}." if any(costs) else ""
    return (
        f"It can cost at most {usd(left)}{spent}, plus the requests that are under way when that is reached.{likely} "
        "On a subscription it uses up your plan's limits instead."
    )

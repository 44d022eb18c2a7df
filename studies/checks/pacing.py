"""Checks on the circumstances that runs met: pauses, carried context, a warm cache, and their order."""

from collections.abc import Iterator
from itertools import islice
from statistics import fmean

from ...models.formats import compact, duration, listed, more_or_less, percent, usd
from ..runs import Run
from ..statistics.comparison import Comparison
from .framework import Fault, LacksDataError, Scope, by_arm, by_cell, by_task, check, needing, tasks_of

_NO_REQUESTS = "the runs have totals but no requests"
# Of the bill. A label can change by less, where it lies on the edge.
_LEAST_SHARE = 0.01
# Of the opening context that was read from the cache.
_UNEQUAL_WARMTH = 0.3
# Of the other arm's cost.
_UNEQUAL_DISCOUNT = 0.25
_MOST_NAMED = 8


@check(
    "idle-rebuild",
    "A pause cost a run money",
    "no pause expired a run's cache",
    "Run tasks back to back, inside the cache's lifetime, or quote the figures without pauses.",
    looks_for="A pause that was long enough to expire a run's cache, so that the run paid to rebuild it.",
    counts="pauses",
    blocks="if pauses alone reverse the order of two arms' totals",
)
def idle_rebuild(scope: Scope) -> Iterator[Fault]:
    timed = needing(scope.runs, lambda run: run.pacing.is_timed, "the runs have no timed requests")
    timed_arms = by_arm(timed)
    untimed = [scope.label(arm) for arm in by_arm(scope.kept) if arm not in timed_arms]
    if untimed and not any(run.pacing.pauses for run in timed):
        raise LacksDataError(f"it is not known whether a pause expired the cache of {listed(untimed)}")
    overtaken = _rivals_overtaken_without_pauses(scope)
    for (arm, task), runs in by_cell(run for run in timed if run.pacing.pauses).items():
        pauses = [seconds for run in runs for seconds in run.pacing.pauses]
        lost = None if any(run.figures.shares is None for run in runs) else sum(_share(run, "pauses") for run in runs)
        what = f"A pause of {duration(pauses[0])}" if len(pauses) == 1 else f"{len(pauses)} pauses"
        message = f"{what} expired the cache of {scope.label(arm)} on {task}"
        message += "." if lost is None else f", and the rebuild cost {usd(lost)}."
        if rivals := overtaken.get(arm):
            message += f" Pauses alone put its total above that of {rivals}."
        yield Fault("blocking" if rivals else "warning", arm, task, len(pauses), message, lost)


@check(
    "carry-over",
    "A task started fresh in only some arms",
    "each task started the same way in every arm: fresh, or after earlier tasks",
    "Give every task a fresh session in every arm, or quote the cost if each task had run alone.",
    looks_for="A task that ran in a fresh session in one arm, and after earlier tasks in another.",
    counts="runs",
)
def carry_over(scope: Scope) -> Iterator[Fault]:
    for task, runs in by_task(needing(scope.kept, lambda run: run.figures.requests, _NO_REQUESTS)).items():
        fresh, carrying = (by_arm(run for run in runs if _is_carrying(run) == state) for state in (False, True))
        if not fresh or not carrying or fresh.keys() == carrying.keys():
            continue
        tokens = compact(fmean(run.pacing.carried_tokens or 0 for its in carrying.values() for run in its))
        priced = [run for its in carrying.values() for run in its if run.figures.shares is not None]
        carried_usd = fmean(_share(run, "carried") for run in priced) if priced else None
        odd, usual = (fresh, carrying) if len(fresh) <= len(carrying) else (carrying, fresh)
        for arm, its in odd.items():
            named = [scope.label(other) for other in islice(usual, _MOST_NAMED) if other != arm]
            more = len(usual) - (arm in usual) - len(named)
            others = listed([*named, *[f"{more:,} more"] * bool(more)]) or "its other runs"
            names = (scope.label(arm), others) if odd is fresh else (others, scope.label(arm))
            message = (
                f"{task} ran in a fresh session in {names[0]}, but on top of about {tokens} tokens of earlier tasks "
                f"in {names[1]}.{f' Re-reading those cost about {usd(carried_usd)} a run.' if carried_usd else ''}"
            )
            yield Fault("warning", arm, task, len(its), message, carried_usd or None)


@check(
    "cache-opening",
    "Some runs started on a warmer cache",
    "the arms' sessions started equally warm",
    "Give every run a cold cache, or quote the cost if each task had run alone (`isolated_usd`).",
    looks_for="Arms, or single tasks, whose sessions started with unequal shares of their context in the cache. It "
    "counts if the shares are 30 points apart, or the difference is worth a quarter of the control's cost, "
    "or it changes the verdict.",
    counts="runs",
)
def cache_opening(scope: Scope) -> Iterator[Fault]:
    openers = needing(scope.kept, lambda run: run.pacing.cache_state in ("cold", "shared"), _NO_REQUESTS)
    arms = by_arm(needing(openers, lambda run: run.figures.shares, "the runs that open a session have no price"))
    compared = {(c.arm, c.against, c.metric): c for c in scope.comparisons}
    for pair in scope.study.pairs(list(arms)):
        cells = [by_task(arms[name]) for name in pair]
        if not (tasks := [task for task in cells[0] if task in cells[1]]):
            continue
        saved = [{task: -fmean(_share(run, "opening") for run in its[task]) for task in tasks} for its in cells]
        warmth = [{task: fmean(map(_warmth, its[task])) for task in tasks} for its in cells]
        uneven = [task for task in tasks if abs(warmth[0][task] - warmth[1][task]) > _UNEQUAL_WARMTH]
        net = sum(saved[0].values()) - sum(saved[1].values())
        change = _change_if_alone(scope, net, *(compared.get((*pair, m)) for m in (scope.study.metric, "isolated_usd")))
        shares = [fmean(its.values()) for its in warmth]
        is_unequal = abs(shares[0] - shares[1]) > _UNEQUAL_WARMTH
        if uneven and (len(uneven) <= len(tasks) / 2 or not is_unequal) and len(uneven) <= _MOST_NAMED:
            for task in uneven:
                warm = int(warmth[1][task] > warmth[0][task])
                size = saved[warm][task] - saved[1 - warm][task]
                message = (
                    f"On {task}, {scope.label(pair[warm])} started on a warm cache and {scope.label(pair[1 - warm])} "
                    f"did not, which saved {scope.label(pair[warm])} {usd(size, 4)}.{change}"
                )
                yield Fault("warning" if change else "note", pair[warm], task, len(cells[warm][task]), message, size)
        elif is_unequal or change or abs(net) > _UNEQUAL_DISCOUNT * sum(_cost(cells[1][task]) for task in tasks):
            message = (
                f"Sessions of {scope.label(pair[0])} opened with {percent(shares[0])} of their context already cached, "
                f"which saved {usd(fmean(saved[0].values()), 3)} a run; those of {scope.label(pair[1])} with "
                f"{percent(shares[1])}, which saved {usd(fmean(saved[1].values()), 3)}.{change}"
            )
            runs = sum(len(cells[0][task]) for task in tasks)
            severity = "warning" if is_unequal or change else "note"
            yield Fault(severity, pair[0], None, runs, message, abs(net) * runs / len(tasks))


def _change_if_alone(scope: Scope, saved_usd: float, as_run: Comparison | None, alone: Comparison | None) -> str:
    """A sentence, if the result differs with each task run alone and the opening is much of the reason."""
    if not (as_run and alone and as_run.metric in ("cost_usd", "reported_usd")) or as_run.label == alone.label:
        return ""
    if abs(saved_usd) <= max(abs(alone.gap - as_run.gap) / 3, _LEAST_SHARE * as_run.totals[1], 1e-9):
        return ""
    result = {"same": "the two would cost about the same", "unknown": "no difference would be shown"}.get(
        alone.label, f"{scope.label(alone.arm)} would cost {more_or_less(alone.total_ratio)}"
    )
    return f" That changes the verdict: if each task had run alone, {result}."


def _warmth(run: Run) -> float:
    return (run.pacing.opening_read_tokens or 0) / (run.pacing.opening_tokens or 1)


def _cost(runs: list[Run]) -> float:
    return fmean(run.figures.cost_usd or 0 for run in runs)


@check(
    "arm-order",
    "The order of runs was not balanced",
    "the arms took turns, and tasks that share a session came in the same order",
    "Rotate the arms from task to task, and keep one order of tasks.",
    looks_for="An arm, or a group of arms, that finished before the rest began. Also tasks that share a session, and "
    "came in different orders.",
    counts="arms, or of tasks out of order",
)
def arm_order(scope: Scope) -> Iterator[Fault]:
    timed = needing(scope.kept, lambda run: run.pacing.started_at, "the runs have no start times")
    arms = {arm: sorted(runs, key=_start) for arm, runs in by_arm(timed).items()}
    if len(arms) < len(by_arm(scope.kept)) or len(arms) < 2:
        raise LacksDataError("fewer than two arms have start times" if len(arms) < 2 else "an arm has no start times")
    repeated = {arm: runs for arm, runs in arms.items() if len(runs) > 1}
    if len(repeated) < 2:
        raise LacksDataError("fewer than two arms have more than one run")
    if len(blocks := _blocks(repeated)) > 1:
        names = [" with ".join(map(scope.label, block)) for block in blocks]
        message = f"The arms ran in blocks: {', then '.join(names)}. Any change over time looks like an arm's effect."
        yield Fault("note", None, None, len(repeated), message)
    reference = scope.study.control if scope.study.control in arms else blocks[0][0]
    places = {task: place for place, task in enumerate(tasks_of(arms[reference]))}
    following = {run.arm for run in timed if run.pacing.follows_tasks}
    for arm, runs in arms.items():
        own = [task for task in tasks_of(runs) if task in places]
        usual = sorted(own, key=places.__getitem__)
        # Order can matter only to tasks that inherit each other's context.
        if own != usual and following & {arm, reference}:
            message = (
                f"{scope.label(arm)} took the tasks as {', '.join(own)}, and {scope.label(reference)} as "
                f"{', '.join(usual)}, so they carried different context into each."
            )
            yield Fault("warning", arm, None, sum(a != b for a, b in zip(own, usual, strict=True)), message)


def _blocks(arms: dict[str, list[Run]]) -> list[list[str]]:
    """The arms, grouped with those that they overlap in time. Each arm's runs are in order."""
    blocks: list[list[str]] = []
    until = ""
    for arm in sorted(arms, key=lambda arm: _start(arms[arm][0])):
        if _start(arms[arm][0]) > until:
            blocks.append([])
        blocks[-1].append(arm)
        until = max(until, _start(arms[arm][-1]))
    return blocks


def _rivals_overtaken_without_pauses(scope: Scope) -> dict[str, str]:
    """By arm, as words."""
    as_run = scope.on(scope.study.metric) if scope.study.metric in ("cost_usd", "reported_usd") else []
    paced = {(comparison.arm, comparison.against): comparison.gap for comparison in scope.on("paced_usd")}
    rivals: dict[str, list[str]] = {}
    for comparison in as_run:
        pair = (comparison.arm, comparison.against)
        if comparison.gap * paced.get(pair, 0) < 0:
            costlier, rival = pair if comparison.gap > 0 else reversed(pair)
            rivals.setdefault(costlier, []).append(scope.label(rival))
    return {arm: listed(names, _MOST_NAMED) for arm, names in rivals.items()}


def _is_carrying(run: Run) -> bool:
    return run.pacing.follows_tasks and bool(run.pacing.carried_tokens)


def _share(run: Run, name: str) -> float:
    return (run.figures.shares or {}).get(name, 0)


def _start(run: Run) -> str:
    return str(run.pacing.started_at)

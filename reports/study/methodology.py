"""One paragraph that can be copied into a post: design, runs, versions, prices, method, exclusions and limits."""

from collections import Counter
from collections.abc import Iterator

from ... import __version__
from ...models.formats import counted, listed
from ...studies.rules import moved_calls
from ...studies.runs import grouped
from .findings import by_check
from .limits import main_limits
from .runner_facts import runner_sentences
from .verdicts import shown_comparisons
from .wording import Voice, is_money

_MOST_NAMED = 8


def methodology(voice: Voice) -> str:
    parts = (_design, runner_sentences, _versions, _prices, _method, _exclusions, _limits)
    return " ".join(sentence for part in parts for sentence in part(voice)) if voice.study.kept else ""


def _design(voice: Voice) -> Iterator[str]:
    study, runs = voice.study, voice.study.kept
    arms = [voice.label(arm) for arm in dict.fromkeys(run.arm for run in runs)]
    repeats = sorted(set(Counter((run.setting, run.arm, run.task) for run in runs).values()))
    often = "once" if repeats == [1] else f"{' to '.join(map(str, dict.fromkeys((repeats[0], repeats[-1]))))} times"
    settings = [f"“{setting}”" for setting in study.by_setting() if setting]
    where = f", in {counted(len(settings), 'setting')} ({listed(settings, _MOST_NAMED)})" if settings[1:] else ""
    yield f"We ran {counted(len(arms), 'arm')} ({listed(arms, _MOST_NAMED)}) on {voice.extent}{where}."
    control = f", with {voice.label(study.control)} as the control" if study.control else ""
    yield f"Each arm ran a task {often}, which makes {counted(len(runs), 'run')}{control}."
    if days := sorted({run.pacing.started_at.date() for run in runs if run.pacing.started_at}):
        yield f"The runs were made {f'on {days[0]}' if len(days) == 1 else f'from {days[0]} to {days[-1]}'} (UTC)."
    if any(run.pacing.follows_tasks for run in runs):
        yield "Some tasks shared a session."


def _versions(voice: Voice) -> Iterator[str]:
    for name in ("model", "client_version"):
        values = sorted({value for run in voice.study.kept if (value := run.fact(name))})
        noun = name.replace("_", " ")
        verb = " was" if len(values) == 1 else "s were"
        yield f"The {noun}{verb} {listed(values, _MOST_NAMED)}." if values else f"The {noun} was not recorded."


def _prices(voice: Voice) -> Iterator[str]:
    study = voice.study
    if study.metric == "reported_usd":
        yield "Costs are those that the client or the harness reported."
    elif not is_money(study.metric):
        yield f"The measure is {voice.noun}, and not dollars."
    elif any(run.doubts.short_cache_usd is not None for run in study.kept):
        prices = "our own prices" if study.has_own_prices else f"list prices as of {study.prices_as_of}"
        yield f"Costs were computed from token counts at {prices}."
    elif any(run.figures.cost_usd is not None for run in study.kept):
        yield "Costs are as the results recorded them."


def _method(voice: Voice) -> Iterator[str]:
    comparisons = shown_comparisons(voice)
    if any(comparison.pairs for comparison in comparisons):
        yield f"We took the ratio of the arms' total {voice.noun} for one run of each task, failed runs included."
        scopes = {scope for comparison in comparisons for scope in comparison.tests}
        how = {
            "tasks-like-these": "a jackknife over tasks, for tasks like these",
            "these-tasks": "the variance between repeats, for these tasks",
        }
        if scopes:
            holm = f", with Holm's correction for {len(comparisons)} comparisons" if comparisons[1:] else ""
            yield f"Its 95% intervals come from {', and from '.join(how[s] for s in how if s in scopes)}{holm}."
    if voice.study.rules_text:
        moved = sum(len(move.calls) for move in moved_calls(voice.study))
        yield f"Rules of our own put {counted(moved, 'tool call')} in another bucket than the default rules do."
    if qualities := [comparison.quality for comparison in comparisons if comparison.quality]:
        measure = "mean score" if any(quality.is_scored for quality in qualities) else "pass rate"
        margin = 100 * voice.study.manifest.quality_margin
        yield f"Work counts as equally good if the interval for its {measure} rules out a loss of {margin:g} points."


def _exclusions(voice: Voice) -> Iterator[str]:
    discarded = grouped((run for run in voice.study.runs if run.outcome.discarded), lambda run: run.outcome.discarded)
    for reason, runs in list(discarded.items())[:_MOST_NAMED]:
        arms = listed([voice.label(arm) for arm in dict.fromkeys(run.arm for run in runs)], _MOST_NAMED)
        yield f"We discarded {counted(len(runs), 'run')} of {arms}: {(reason or '').rstrip('.')}."
    if rest := sum(map(len, list(discarded.values())[_MOST_NAMED:])):
        yield f"We discarded {rest:,} more for other reasons."
    if not discarded:
        yield "No run was discarded."
    if left_out := list(dict.fromkeys(task for c in shown_comparisons(voice) for task in c.left_out)):
        yield f"A comparison leaves out the tasks that either arm lacks: {listed(left_out, _MOST_NAMED)}."


def _limits(voice: Voice) -> Iterator[str]:
    grave = by_check([finding for finding in voice.results.audit.findings if finding.fault.severity != "note"])
    titles = [f"{its[0].check.title[0].lower()}{its[0].check.title[1:]}" for its in grave]
    found = f"found these faults: {'; '.join(titles)}" if titles else "found no fault in what the runs record"
    yield f"The analysis was made with costreplay {__version__}, whose audit {found}."
    yield from main_limits(voice)
    yield "Other tasks, models and versions may come out differently."

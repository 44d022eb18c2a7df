"""The section on paired subagents: each task side by side, then all of them together."""

from collections.abc import Callable
from statistics import fmean

from ...models.formats import UNKNOWN, counted, one_line, usd
from ...studies.runs import Run
from ...studies.statistics.arms import monthly
from ...studies.statistics.pairing import (
    SCORES,
    TIE,
    Side,
    Trial,
)
from ..page.blocks import INDENT, Block, Fold, Heading, Paragraph, Quotation, Strong, Table, Text
from ..page.privacy import is_shown
from .wording import Voice

_EXCERPT = 300
Read = Callable[[Trial, Side], float | None]


def paired_blocks(voice: Voice) -> list[Block]:
    trials = voice.results.trials
    if not trials:
        return []
    blocks: list[Block] = [Heading(f"The mean over {counted(len(trials), 'task')}"), side_by_side(voice, trials)]
    if voice.study.judges:
        blocks.append(Paragraph(judge_overhead(voice)))
    blocks.append(Heading("Each task"))
    for trial in trials:
        blocks.append(
            Fold(trial.task, _trial_blocks(voice, trial), verdict_of(voice, trial), is_open=trial is trials[0])
        )
    return blocks


def side_by_side(voice: Voice, trials: list[Trial]) -> Table:
    """Each row is the mean over the trials in which every arm has that figure."""
    control = voice.study.control
    arms = sorted(dict.fromkeys(arm for trial in trials for arm in trial.sides), key=lambda arm: arm == control)
    rows: list[list[Text]] = []
    for name, metric, read in _measures(voice):
        table = [[read(trial, trial.sides[arm]) if arm in trial.sides else None for arm in arms] for trial in trials]
        usable = [row for row in table if None not in row] if len(trials) > 1 else table
        means = [
            None if not usable or None in column else fmean(v or 0 for v in column)
            for column in zip(*usable, strict=True)
        ]
        if any(mean is not None for mean in means):
            over = f" ({counted(len(usable), 'task')})" if len(usable) < len(trials) else ""
            rows.append([name + over, *(voice.amount(mean, metric) for mean in means), _delta(voice, means, metric)])
    footnote = (
        "Figures are from each subagent's own transcript, except those that say otherwise. The parent's summary "
        "covers only the last request. Files are those that its calls named; what a server read is not seen."
    )
    return Table(["", *map(voice.label, arms), "Difference"], rows, footnote=footnote)


def verdict_of(voice: Voice, trial: Trial) -> str:
    if trial.winner is None:
        return "no verdict" if voice.study.manifest.judge else ""
    return "a tie" if trial.winner == TIE else f"{voice.label(trial.winner)} wins"


def judge_overhead(voice: Voice) -> str:
    costs = [judge.figures.cost_usd for judge in voice.study.judges]
    total = None if None in costs else sum(filter(None, costs))
    judge = voice.study.manifest.judge
    names = f" Its agent A is {voice.label(judge.agent_a)}, and B is {voice.label(judge.agent_b)}." if judge else ""
    return f"The judge cost {usd(total, 3)} in {counted(len(costs), 'run')}, which is in neither arm's cost.{names}"


def _trial_blocks(voice: Voice, trial: Trial) -> list[Block]:
    prompt = next((side.run.work.prompts[0] for side in trial.sides.values() if side.run.work.prompts), None)
    blocks: list[Block] = [*_quoted(prompt, "The task"), side_by_side(voice, [trial])]
    if trial.judges:
        reasoning = f" {one_line(trial.reasoning or '', 2 * _EXCERPT)}" if is_shown(trial.reasoning) else ""
        verdict = Strong(f"The judge, for {usd(trial.judge_usd, 3)}: {verdict_of(voice, trial)}.")
        blocks.append(Paragraph([verdict, reasoning]))
        if trial.winner is None:
            blocks += _quoted(trial.judges[-1].outcome.answer, "The judge's own words", 2 * _EXCERPT)
    for arm, side in trial.sides.items():
        troubles = [f"was cut short ({side.run.outcome.ending})"] if side.run.outcome.ending else []
        troubles += ["ended without its JSON block"] if voice.study.manifest.judge and not side.has_json_block else []
        blocks += [Paragraph(f"{voice.label(arm)} {' and '.join(troubles)}.")] if troubles else []
        blocks += _quoted(side.answer, [voice.swatch(arm)])
    return blocks


def _quoted(text: str | None, source: Text, width: int = _EXCERPT) -> list[Block]:
    return [Quotation(one_line(text, width), source)] if text and is_shown(text) else []


def _measures(voice: Voice) -> list[tuple[str, str, Read]]:
    per_day = voice.study.manifest.tasks_per_day

    def figure(name: str) -> Read:
        return lambda _, side: side.run.fact(name)

    def score(name: str) -> Read:
        return lambda trial, side: trial.scores.get(side.run.arm, {}).get(name)

    def a_month(_: Trial, side: Side) -> float | None:
        return monthly(cost, per_day) if per_day and (cost := side.run.figures.cost_usd) is not None else None

    return [
        ("Input tokens, cache included", "tokens", lambda _, side: _input_tokens(side.run)),
        ("Output tokens", "tokens", figure("output_tokens")),
        ("Total tokens", "tokens", lambda _, s: (n := _input_tokens(s.run)) and n + (s.run.figures.output_tokens or 0)),
        (f"{INDENT}in the parent's summary", "tokens", lambda _, s: (a := s.run.work.subagent) and a.summary_tokens),
        ("Tool calls", "calls", figure("tool_calls")),
        (f"{INDENT}by its own report", "calls", lambda _, side: side.self_reported_tool_calls),
        ("Files inspected", "files", lambda _, side: side.files_inspected),
        (f"{INDENT}by its own report", "files", lambda _, side: side.self_reported_files),
        ("Time taken", "wall_ms", figure("wall_ms")),
        *((f"Judge: {name.replace('_', ' ')}", "score", score(name)) for name in SCORES),
        ("Cost", "cost_usd", figure("cost_usd")),
        (f"A month, at {per_day or 0:g} a day", "cost_usd", a_month),
    ]


def _input_tokens(run: Run) -> int | None:
    return (
        None
        if run.figures.input_tokens is None
        else run.figures.input_tokens + (run.figures.cache_read_tokens or 0) + (run.figures.cache_write_tokens or 0)
    )


def _delta(voice: Voice, means: list[float | None], metric: str) -> str:
    if len(means) != 2:
        return ""
    own, other = means
    if own is None or other is None:
        return UNKNOWN
    relative = f" ({own / other - 1:+.0%})" if other and own != other and metric != "score" else ""
    return voice.change(own - other, metric) + relative

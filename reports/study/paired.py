"""The section on paired subagents: each task side by side, then all of them together."""

from collections.abc import Callable
from statistics import fmean

from ...models.formats import UNKNOWN, counted, one_line, usd
from ...studies.arms import monthly
from ...studies.pairing import SCORES, TIE, Trial, files_inspected, said, self_reported_calls, self_reported_files
from ...studies.runs import Run
from ..page import Block, Fold, Heading, Paragraph, Quotation, Strong, Table, Text
from .wording import INDENT, Voice

_EXCERPT = 300
Read = Callable[[Trial, Run], float | None]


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
    costs = [judge.cost_usd for judge in voice.study.judges]
    total = None if None in costs else sum(filter(None, costs))
    judge = voice.study.manifest.judge
    names = f" Its agent A is {voice.label(judge.agent_a)}, and B is {voice.label(judge.agent_b)}." if judge else ""
    return f"The judge cost {usd(total, 3)} in {counted(len(costs), 'run')}, which is in neither arm's cost.{names}"


def _trial_blocks(voice: Voice, trial: Trial) -> list[Block]:
    is_open = not voice.redactor.is_on
    prompt = next((run.prompts[0] for run in trial.sides.values() if run.prompts), None)
    blocks: list[Block] = [Quotation(one_line(prompt, _EXCERPT), "The task")] if prompt and is_open else []
    blocks.append(side_by_side(voice, [trial]))
    if trial.judges:
        reasoning = f" {one_line(trial.reasoning, 2 * _EXCERPT)}" if trial.reasoning and is_open else ""
        verdict = Strong(f"The judge, for {usd(trial.judge_usd, 3)}: {verdict_of(voice, trial)}.")
        blocks.append(Paragraph([verdict, reasoning]))
        if trial.winner is None and is_open and (raw := trial.judges[-1].answer):
            blocks.append(Quotation(one_line(raw, 2 * _EXCERPT), "The judge's own words"))
    for arm, run in trial.sides.items():
        troubles = [f"was cut short ({run.ending})"] if run.ending else []
        troubles += (
            ["ended without its JSON block"]
            if run.subagent and run.subagent.json_block is None and voice.study.manifest.judge
            else []
        )
        blocks += [Paragraph(f"{voice.label(arm)} {' and '.join(troubles)}.")] if troubles else []
        answer = said(run, "answer") if isinstance(said(run, "answer"), str) else run.answer
        blocks += [Quotation(one_line(answer, _EXCERPT), [voice.swatch(arm)])] if answer and is_open else []
    return blocks


def _measures(voice: Voice) -> list[tuple[str, str, Read]]:
    per_day = voice.study.manifest.tasks_per_day
    return [
        ("Input tokens, cache included", "tokens", lambda _, run: _input_tokens(run)),
        ("Output tokens", "tokens", lambda _, run: run.output_tokens),
        ("Total tokens", "tokens", lambda _, run: (n := _input_tokens(run)) and n + (run.output_tokens or 0)),
        (
            f"{INDENT}in the parent's summary",
            "tokens",
            lambda _, run: run.subagent.summary_tokens if run.subagent else None,
        ),
        ("Tool calls", "calls", lambda _, run: run.tool_calls),
        (f"{INDENT}by its own report", "calls", lambda _, run: self_reported_calls(run)),
        ("Files inspected", "files", lambda _, run: files_inspected(run)),
        (f"{INDENT}by its own report", "files", lambda _, run: self_reported_files(run)),
        ("Wall time", "wall_ms", lambda _, run: run.wall_ms),
        *(
            (
                f"Judge: {score.replace('_', ' ')}",
                "score",
                lambda trial, run, score=score: trial.scores.get(run.arm, {}).get(score),
            )
            for score in SCORES
        ),
        ("Cost", "cost_usd", lambda _, run: run.cost_usd),
        (
            f"A month, at {per_day or 0:g} a day",
            "cost_usd",
            lambda _, run: monthly(run.cost_usd, per_day) if per_day and run.cost_usd is not None else None,
        ),
    ]


def _input_tokens(run: Run) -> int | None:
    return (
        None
        if run.input_tokens is None
        else run.input_tokens + (run.cache_read_tokens or 0) + (run.cache_write_tokens or 0)
    )


def _delta(voice: Voice, means: list[float | None], metric: str) -> str:
    if len(means) != 2:
        return ""
    own, other = means
    if own is None or other is None:
        return UNKNOWN
    relative = f" ({own / other - 1:+.0%})" if other and own != other and metric != "score" else ""
    return voice.change(own - other, metric) + relative

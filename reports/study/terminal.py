"""What `compare` prints: the report's own tables and sentences, without its charts and disclosures."""

import textwrap
from collections.abc import Iterable

from ...models.formats import LIST_PRICE_NOTE, listed
from ...studies.gap import Gap
from ..page import Block, Heading, Items, Paragraph, Table, Text, spans
from ..terminal import print_table, say, terminal_width
from .conduct import adoption_table
from .findings import by_check, describe
from .headline import chief_caveat, headline
from .paired import judge_overhead, side_by_side, verdict_of
from .scaling import scaling_blocks
from .servers import factor_blocks, retrieval_blocks, selection_blocks
from .tasks import gap_parts, kinds_table, outside_blocks, task_table
from .verdicts import arms_table, has_arms_table, remarks, shown_comparisons, statistics_tables, verdict_table
from .wording import INDENT, Voice

_MOST_OF_ONE_CHECK = 4
_NAME_ROOM = 20


def print_comparison(voice: Voice) -> None:
    study, results = voice.study, voice.results
    _print([Heading(study.title), Paragraph(headline(voice)), Paragraph(chief_caveat(voice))])
    for setting, runs in study.by_setting().items():
        if not study.is_by_size and any(run.value(study.metric) is not None for run in runs):
            _print([Heading(f"By task{voice.within(setting)}"), task_table(voice, runs, study.metric)])
    _print(outside_blocks(voice))
    if has_arms_table(voice):
        _print([Heading("Arms"), arms_table(voice), *filter(None, [adoption_table(voice)])])
    if main := shown_comparisons(voice):
        _print([Heading("Verdicts"), verdict_table(voice), *remarks(voice), *statistics_tables(voice, main)])
        _print(filter(None, [kinds_table(voice, main)]))
    if gaps := [_describe_gap(voice, gap) for gap in results.gaps if gap.parts]:
        _print([Heading("What the gaps are made of"), Items(gaps)])
    if results.trials:
        verdicts = [f"{trial.task}: {verdict}" for trial in results.trials if (verdict := verdict_of(voice, trial))]
        _print([Heading("Side by side"), side_by_side(voice, results.trials), Items(verdicts)])
        _print([Paragraph(judge_overhead(voice))] if study.judges else [])
    for title, blocks in (
        ("Retrieval", retrieval_blocks(voice)),
        ("Selection", selection_blocks(voice)),
        ("Servers", factor_blocks(voice)),
    ):
        _print([Heading(title), *blocks] if blocks else [])
    _print(scaling_blocks(voice))
    discards = dict.fromkeys(f"{voice.label(run.arm)}: {run.discarded}" for run in study.runs if run.discarded)
    _print([Heading("Discarded"), Items(list(discards))] if discards else [])
    _print_audit(voice)


def _describe_gap(voice: Voice, gap: Gap) -> str:
    parts = ", ".join(
        f"{name.lower().replace('work: ', '')} {voice.change(amount, gap.metric)}"
        for name, amount in gap_parts(voice, gap)
    )
    basis = " recomputed" if gap.metric != voice.study.metric else ""
    return f"{voice.pair(gap)}, {voice.change(gap.total - gap.against_total, gap.metric)}{basis}: {parts}."


def _print_audit(voice: Voice) -> None:
    audit = voice.results.audit
    _print([Heading("Audit")])
    if not audit.findings:
        say("No fault found.")
    for findings in by_check(audit.findings):
        say(f"{findings[0].check.name} ({findings[0].fault.severity})")
        texts = describe(voice, findings)
        for text in texts[:_MOST_OF_ONE_CHECK]:
            say(text, "  - ")
        if rest := len(texts[_MOST_OF_ONE_CHECK:]):
            say(f"and {rest} more; --json and the report have them all.", "  - ")
        say(findings[0].check.remedy, "  > ")
    say()
    say(f"Passed: {listed([check.name for check in audit.passed]) or 'none'}.")
    say(f"Skipped for lack of data: {listed(list(audit.skipped)) or 'none'}.")
    is_money = any(run.cost_usd is not None or run.reported_usd is not None for run in voice.study.runs)
    say(f"Rule set: {voice.rule_set}.{f' {LIST_PRICE_NOTE}' if is_money else ''}")


def _print(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, Heading):
            say(f"## {block.text}")
        elif isinstance(block, Paragraph):
            say(_plain(block.text))
        elif isinstance(block, Items):
            for item in block.items:
                say(_plain(item), "- ")
        elif isinstance(block, Table):
            _print_table(block)
            if block.footnote:
                say(_plain(block.footnote))
        else:
            continue
        say()


def _print_table(table: Table) -> None:
    """Nothing is cut: a long name goes on over more lines, and columns that do not fit go to another table."""
    lines = [list(table.headers), *(list(map(_plain, row)) for row in [*table.rows, *filter(None, [table.total])])]
    widths = [max(map(len, column)) + 2 for column in zip(*lines, strict=True)]
    groups: list[list[int]] = [[]]
    for column in range(1, len(widths)):
        if (
            groups[-1]
            and sum(widths[n] for n in [*groups[-1], column]) + min(widths[0], _NAME_ROOM) > terminal_width() + 2
        ):
            groups.append([])
        groups[-1].append(column)
    for group in groups:
        room = max(terminal_width() - sum(widths[column] for column in group), _NAME_ROOM - 2)
        shown = [[line[column] for column in [0, *group]] for line in lines]
        rows = [
            [part, *(row[1:] if number == 0 else [""] * len(group))]
            for row in shown[1 : 1 + len(table.rows)]
            for number, part in enumerate(textwrap.wrap(row[0], room, subsequent_indent=" ") or [""])
        ]
        texts = [number for number, column in enumerate([0, *group]) if column in table.text_columns]
        print_table(shown[0], rows, texts, shown[-1] if table.total else None)
        if group is not groups[-1]:
            say()


def _plain(text: Text) -> str:
    return "".join(span if isinstance(span, str) else span.text for span in spans(text)).replace(INDENT, "  ")

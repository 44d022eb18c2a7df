"""What `compare` prints: the report's own tables and sentences, without its charts and disclosures."""

from dataclasses import replace

from ...models.formats import listed
from ...studies.statistics.gap import Gap
from ..page.blocks import Heading, Items, Link, Paragraph, Text, answer_blocks, spans
from ..page.terminal import say, terminal_width
from ..page.terminal_blocks import print_blocks
from .answers import first_frame
from .behaviour import adoption_table
from .findings import by_check, describe, remedy_of
from .methodology import methodology
from .paired import judge_overhead, side_by_side, verdict_of
from .rules import moved_calls_table, moves_table
from .runner_facts import spending_sentences
from .scaling import scaling_blocks
from .servers import factor_blocks, retrieval_blocks, selection_blocks
from .tasks import gap_parts, kinds_table, main_table, outside_blocks
from .verdicts import (
    FOR_A_REVIEWER,
    arms_table,
    cost_tables,
    has_arms_table,
    quality_blocks,
    remarks,
    shown_comparisons,
    statistics_tables,
)
from .wording import Voice

_MOST_OF_ONE_CHECK = 4


def print_comparison(voice: Voice, has_details: bool) -> None:
    """The four answers and the results task by task; with `has_details`, the rest too."""
    study, frame = voice.study, first_frame(voice)
    answers = [replace(answer, lines=[_without_links(line) for line in answer.lines]) for answer in frame.answers]
    print_blocks([Heading(voice.heading), Paragraph(frame.headline), *answer_blocks(answers)])
    print_blocks([Paragraph(frame.caveat)] if frame.caveat else [])
    for setting, runs in study.by_setting().items():
        if table := main_table(voice, runs):
            print_blocks([Heading(f"By task{voice.within(setting)}"), table])
    _print_other_results(voice)
    print_blocks([Paragraph(spent)] if (spent := " ".join(spending_sentences(voice))) else [])
    if has_details:
        _print_details(voice)
    else:
        warned = dict.fromkeys(f.check for f in voice.results.audit.findings if f.fault.severity == "warning")
        if warnings := [f"{check.title}. [{check.name}]" for check in warned]:
            print_blocks([Heading("The audit's warnings"), Items(warnings)])
        say("--details adds every comparison, the audit with its fixes, and a methodology paragraph.")
    if any(run.figures.cost_usd is not None or run.figures.reported_usd is not None for run in study.runs):
        say(voice.price_note)


def _without_links(line: Text) -> Text:
    return [f"[{span.anchor}]" if isinstance(span, Link) and span.anchor != "audit" else span for span in spans(line)]


def _print_details(voice: Voice) -> None:
    print_blocks(outside_blocks(voice))
    if has_arms_table(voice):
        print_blocks([Heading("Each arm by itself"), arms_table(voice), *filter(None, [adoption_table(voice)])])
    if main := shown_comparisons(voice):
        print_blocks([Heading("Each comparison"), *cost_tables(voice), *remarks(voice), *quality_blocks(voice)])
        print_blocks([Heading("By kind of task"), kinds] if (kinds := kinds_table(voice, main)) else [])
        print_blocks([Heading(FOR_A_REVIEWER), *tables] if (tables := statistics_tables(voice, main)) else [])
    if gaps := [_describe_gap(voice, gap) for gap in voice.results.gaps if gap.parts]:
        print_blocks([Heading("Where each difference comes from"), Items(gaps)])
    if voice.study.rules_text:
        print_blocks(
            [
                Heading("What the study's rules moved"),
                moves_table(voice),
                *filter(None, [moved_calls_table(voice, max(terminal_width() - 56, 20))]),
            ]
        )
    discarded = (run for run in voice.study.runs if run.outcome.discarded)
    discards = dict.fromkeys(f"{voice.label(run.arm)}: {run.outcome.discarded}" for run in discarded)
    print_blocks([Heading("Discarded"), Items(list(discards))] if discards else [])
    _print_audit(voice)
    print_blocks([Heading("Methodology, to copy into a post"), Paragraph(methodology(voice))])


def _print_other_results(voice: Voice) -> None:
    study, results = voice.study, voice.results
    if results.trials:
        verdicts = [f"{trial.task}: {verdict}" for trial in results.trials if (verdict := verdict_of(voice, trial))]
        print_blocks([Heading("Side by side"), side_by_side(voice, results.trials), Items(verdicts)])
        print_blocks([Paragraph(judge_overhead(voice))] if study.judges else [])
    for title, blocks in (
        ("Was the right server ranked first?", retrieval_blocks(voice)),
        ("Was the right server called?", selection_blocks(voice)),
        ("Which servers make a difference?", factor_blocks(voice)),
    ):
        print_blocks([Heading(title), *blocks] if blocks else [])
    print_blocks(scaling_blocks(voice))


def _describe_gap(voice: Voice, gap: Gap) -> str:
    parts = ", ".join(
        f"{name.lower().replace('work: ', '')} {voice.change(amount, gap.metric)}" for name, amount in gap_parts(gap)
    )
    basis = " recomputed" if gap.metric != voice.study.metric else ""
    return f"{voice.pair(gap)}, {voice.change(gap.total - gap.against_total, gap.metric)}{basis}: {parts}."


def _print_audit(voice: Voice) -> None:
    audit = voice.results.audit
    print_blocks([Heading("Audit")])
    if not audit.findings:
        say("No fault found.")
    for findings in by_check(audit.findings):
        say(f"{findings[0].check.name} ({findings[0].fault.severity}): {findings[0].check.title}")
        texts = describe(voice, findings)
        for text in texts[:_MOST_OF_ONE_CHECK]:
            say(text, "  - ")
        if rest := len(texts[_MOST_OF_ONE_CHECK:]):
            say(f"and {rest} more; --json and the report have them all.", "  - ")
        say(f"The fix: {remedy_of(findings)}", "  > ")
    say()
    say(f"Passed: {listed([check.name for check in audit.passed]) or 'none'}.")
    lacking = [name for name in audit.skipped if name not in audit.inapplicable]
    say(f"Could not run for lack of data: {listed(lacking) or 'none'}.")
    say(f"Did not apply: {listed(sorted(audit.inapplicable)) or 'none'}.")
    say(f"Rule set: {voice.study.rule_set}.")
    say()

"""The section on what could change the verdict: the audit, and the result without the doubtful runs."""

from ...models.formats import counted, one_line, usd
from ...studies.checks.audit import Finding
from ...studies.checks.framework import SEVERITIES
from ..page.blocks import (
    INDENT,
    Block,
    Code,
    CodeBlock,
    Fold,
    Items,
    Link,
    Note,
    Paragraph,
    Strong,
    Table,
    Text,
    with_code,
)
from ..page.privacy import is_shown
from .wording import Voice, relative, relative_span

_SHOWN_AT_ONCE = 5
_MOST_ROWS_OPEN = 10
_EXAMPLE_WIDTH = 300


def finding_blocks(voice: Voice) -> list[Block]:
    audit = voice.results.audit
    notes = [_note(voice, findings) for findings in by_check(audit.findings)]
    blocks: list[Block] = [*notes]
    if not notes:
        blocks.append(
            Paragraph(f"The audit found no fault in the {counted(len(audit.passed), 'check')} that it could run.")
        )
    elif sum(bool(note.size) for note in notes) > 1:
        blocks.append(Paragraph("The dollars of different findings can overlap; do not add them up.", is_aside=True))
    if table := sensitivity_table(voice):
        blocks.append(Fold("The result without the doubtful runs", [table], is_open=len(table.rows) <= _MOST_ROWS_OPEN))
    if audit.passed:
        passed: list[Text] = [[Code(check.name), f": {check.passes_if}."] for check in audit.passed]
        blocks.append(Fold(f"{counted(len(passed), 'check')} passed, as far as the runs record", [Items(passed)]))
    lacking = [name for name in audit.skipped if name not in audit.inapplicable]
    for names, why in ((lacking, "could not run for lack of data"), (sorted(audit.inapplicable), "did not apply")):
        lines: list[Text] = [[Code(name), *with_code(f": {audit.skipped[name]}.")] for name in names]
        blocks += [Fold(f"{counted(len(lines), 'check')} {why}", [Items(lines)])] if lines else []
    return blocks


def by_check(findings: list[Finding]) -> list[list[Finding]]:
    """In order of each check's gravest finding."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.check.name, []).append(finding)
    return list(groups.values())


def describe(voice: Voice, findings: list[Finding]) -> list[str]:
    """What one check found, a sentence or two for each fault: the gravest first, then the most expensive."""
    faults = sorted(
        (part for finding in findings for part in finding.parts),
        key=lambda fault: (SEVERITIES.index(fault.severity), -(fault.usd or 0)),
    )
    return [
        voice.finding(fault) + " That arm is discarded." * bool(voice.study.manifest.arm(fault.arm or "").discarded)
        for fault in faults
    ]


def remedy_of(findings: list[Finding]) -> str:
    """For the gravest of one check's faults."""
    gravest = [part for f in findings for part in f.parts if part.severity == findings[0].fault.severity]
    return " ".join(dict.fromkeys(part.remedy or findings[0].check.remedy for part in gravest))


def sensitivity_table(voice: Voice) -> Table | None:
    rows: list[list[Text]] = []
    for comparison in voice.results.main_comparisons:
        variants = [
            (f"{INDENT}without {name}", subset) for name, subset in comparison.subsets.items() if comparison.pairs
        ]
        for name, variant in [(voice.pair(comparison), comparison), *variants] if variants else ():
            test = variant.tests.get(variant.scope)
            change = relative(variant.total_ratio, variant.metric)
            rows.append([name, str(variant.tasks), change, relative_span(test, variant.metric)])
    footnote = (
        "The verdict keeps every run. These rows prove nothing: they only show how much it depends on those runs."
    )
    return (
        Table(["Comparison", "Tasks", "Difference", "Range"], rows, footnote=footnote, is_stacked=True)
        if rows
        else None
    )


def _note(voice: Voice, findings: list[Finding]) -> Note:
    check, gravest, _ = findings[0]
    texts = describe(voice, findings)
    blocks: list[Block] = [Items(texts[:_SHOWN_AT_ONCE]) if len(texts) > 1 else Paragraph(texts[0])]
    if rest := texts[_SHOWN_AT_ONCE:]:
        blocks.append(Fold(f"{len(rest):,} more", [Items(rest)]))
    examples = [one_line(example, _EXAMPLE_WIDTH) for finding in findings for example in finding.fault.examples]
    if any(map(is_shown, examples)):
        blocks.append(Fold("The evidence", [CodeBlock("\n".join(examples))]))
    # A note's own remedy would come before the list of what it remedies.
    link = [" ", Link("See the runs.", "failures")] if check.name == "incomplete" else []
    blocks.append(Paragraph([Strong("The fix:"), " ", *with_code(remedy_of(findings)), *link]))
    sizes = [finding.fault.usd for finding in findings if finding.fault.usd is not None]
    size = usd(sum(sizes)) if sizes and check.name != "one-task" else ""
    return Note(gravest.severity, [check.title, " ", Code(check.name)], size=size, blocks=blocks, anchor=check.name)

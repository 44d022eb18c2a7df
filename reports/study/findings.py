"""The section on what could change the verdict: the audit, and the result without the doubtful runs."""

from ...models.formats import counted, one_line, times, usd
from ...studies.audit import Finding
from ..page import Block, Code, CodeBlock, Fold, Heading, Items, Note, Paragraph, Table, Text
from .wording import INDENT, Voice, span

_SHOWN_AT_ONCE = 5
_EXAMPLE_WIDTH = 300


def finding_blocks(voice: Voice) -> list[Block]:
    audit = voice.results.audit
    blocks: list[Block] = [_note(voice, findings) for findings in by_check(audit.findings)]
    if not blocks:
        blocks.append(
            Paragraph(f"The audit found no fault in the {counted(len(audit.passed), 'check')} that it could run.")
        )
    elif sum(finding.fault.usd is not None for finding in audit.findings) > 1:
        blocks.append(
            Paragraph("The dollar sizes of different findings can overlap; do not add them up.", is_aside=True)
        )
    if table := sensitivity_table(voice):
        blocks += [Heading("Without the doubtful runs"), table]
    if audit.passed:
        passed: list[Text] = [[Code(check.name), f": {check.passes_if}."] for check in audit.passed]
        blocks.append(Fold(f"{counted(len(passed), 'check')} passed", [Items(passed)]))
    if audit.skipped:
        skipped: list[Text] = [[Code(name), f": {reason}."] for name, reason in audit.skipped.items()]
        blocks.append(
            Fold(f"{counted(len(skipped), 'check')} lacked the data to run, and did not pass", [Items(skipped)])
        )
    return blocks


def by_check(findings: list[Finding]) -> list[list[Finding]]:
    """In order of each check's gravest finding."""
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.check.name, []).append(finding)
    return list(groups.values())


def describe(voice: Voice, finding: Finding) -> str:
    is_discarded = finding.fault.arm and voice.study.manifest.arm(finding.fault.arm).discarded
    return f"{voice.finding(finding.fault)}{' That arm is discarded.' if is_discarded else ''}"


def sensitivity_table(voice: Voice) -> Table | None:
    rows: list[list[Text]] = []
    for comparison in voice.results.main_comparisons:
        variants = [(f"{INDENT}without {name}", subset) for name, subset in comparison.subsets.items()]
        for name, variant in [(voice.pair(comparison), comparison), *variants] if variants else ():
            ratio = times(variant.ratio.value) if variant.ratio else "none"
            rows.append([name, str(variant.tasks), ratio, span(variant.ratio)])
    footnote = (
        "The verdicts keep every run. These rows choose runs by what happened in them, so they only show sensitivity."
    )
    return Table(["Comparison", "Tasks", "Typical", "95% interval"], rows, footnote=footnote) if rows else None


def _note(voice: Voice, findings: list[Finding]) -> Note:
    check, gravest = findings[0]
    texts = [describe(voice, finding) for finding in findings]
    blocks: list[Block] = [Items(texts[:_SHOWN_AT_ONCE])] if len(texts) > 1 else []
    if rest := texts[_SHOWN_AT_ONCE:]:
        blocks.append(Fold(f"{len(rest)} more", [Items(rest)]))
    examples = [one_line(example, _EXAMPLE_WIDTH) for _, fault in findings for example in fault.examples]
    if examples and not voice.redactor.is_on:
        blocks.append(Fold("The evidence", [CodeBlock("\n".join(examples))]))
    sizes = [fault.usd for _, fault in findings if fault.usd is not None]
    return Note(
        gravest.severity,
        [check.title, " ", Code(check.name)],
        evidence=texts[0] if len(texts) == 1 else "",
        remedy=check.remedy,
        size=usd(sum(sizes)) if sizes and check.name != "one-task" else "",
        blocks=blocks,
        anchor=check.name,
    )

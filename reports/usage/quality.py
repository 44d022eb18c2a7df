"""The usage report's doubts: what the total leaves out, and how it compares with Claude Code's own."""

from collections.abc import Sequence

from ...analysis.holdings import Problem
from ...analysis.overview import Overview, Reconciled
from ...analysis.spend import sum_known
from ...models.formats import counted, listed, one_line, usd, whole
from ..page.blocks import Block, Code, Fold, Heading, Items, Muted, Note, Paragraph, Table, Text, with_code
from ..provenance import gap_causes

_MOST_NAMED = 8


def unexplained_gap(reconciled: Sequence[Reconciled]) -> str:
    """A sentence, if there is anything to say."""
    sessions = sum(row.unexplained_sessions for row in reconciled)
    amount = usd(sum(row.unexplained_usd or 0 for row in reconciled))
    sentence = f"In {counted(sessions, 'session')}, Claude Code's own total differs by an unexplained {amount}."
    return sentence if sessions else ""


def quality_blocks(found: Overview, is_redacted: bool) -> list[Block]:
    bill = found.bill
    unpriced = Note(
        "warning",
        f"No price for {counted(bill.cost.unpriced_requests, 'request')}",
        f"Dollars leave out what went to {listed([one_line(m, 100) for m in bill.unpriced_models], _MOST_NAMED)}.",
        with_code("Give a price or an alias, and past requests get it too: see `costreplay prices --help`."),
    )
    placeholders = Note(
        "warning",
        f"The output of {counted(bill.placeholder_requests, 'request')} may be counted too low",
        "The transcript does not record how these responses ended, so it may have only an early count of their "
        "output. That is usual with older versions of Claude Code. Input and cache counts are not affected.",
    )
    subagents = Note(
        "warning",
        f"No transcript for {counted(bill.missing_subagents, 'subagent')}",
        "A session names them, but their requests are in no file that was read, so their cost is not counted.",
        with_code("If their files still exist, give their folder to `costreplay ingest`."),
    )
    checks = {
        "Every request has a price.": bill.cost.unpriced_requests and unpriced,
        "Every request has its final output count.": bill.placeholder_requests and placeholders,
        "Every subagent that a session names is counted.": bill.missing_subagents and subagents,
        "Every line was read.": _unread(found.problems, is_redacted) if found.problems else 0,
    }
    blocks: list[Block] = [note for note in checks.values() if isinstance(note, Note)]
    if passed := [claim for claim, note in checks.items() if not note]:
        blocks.append(Fold(f"{counted(len(passed), 'check')} passed", [Items(passed)]))
    if bill.is_all_codex:
        return blocks
    return [*blocks, Heading("Against Claude Code's own totals"), _against_the_client(found)]


def _unread(kinds: Sequence[Problem], is_redacted: bool) -> Note:
    rows: list[list[Text]] = [
        [
            one_line(kind.reason, 200),
            whole(kind.problems),
            Code(one_line(kind.path, 300) + (f":{kind.line}" if kind.line else "")),
        ]
        for kind in kinds
    ]
    if rest := kinds[0].all_problems - sum(kind.problems for kind in kinds):
        rows.append([Muted("others"), whole(rest), ""])
    return Note(
        "warning",
        f"{counted(kinds[0].all_problems, 'line or file', 'lines or files')} could not be fully read",
        with_code(
            'Requests and calls there may be missing from these figures. `costreplay sql "from ingest_problems"` '
            "lists them."
        ),
        blocks=[] if is_redacted else [Fold("Which", [Table(["Problem", "Times", "First at"], rows, (0, 2))])],
    )


def _against_the_client(found: Overview) -> Block:
    if not found.reconciled:
        return Paragraph(
            with_code(
                "Not checked: none of these sessions has a snapshot of Claude Code's own total. "
                "After `costreplay setup`, the status line records them. "
                "`costreplay snapshot` records what `/cost` printed."
            )
        )
    rows = [[gap_causes(row.explanation), *_figures([row])] for row in found.reconciled]
    notes = [
        "The gap is Claude Code's total minus costreplay's, where both are known.",
        "Sessions are compared whole, whatever the filters." if found.filters.flags else "",
        unexplained_gap(found.reconciled),
    ]
    headers = ["What explains the gap", "Sessions", "Claude Code", "costreplay", "Gap"]
    return Table(headers, rows, total=["Total", *_figures(found.reconciled)], footnote=" ".join(filter(None, notes)))


def _figures(rows: Sequence[Reconciled]) -> list[str]:
    columns = zip(*((row.reported_usd, row.cost_usd, row.gap_usd) for row in rows), strict=True)
    return [whole(sum(row.sessions for row in rows)), *(usd(sum_known(column)) for column in columns)]

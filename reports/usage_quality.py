"""The usage report's doubts: what the total leaves out, and how it compares with Claude Code's own."""

from collections.abc import Iterator, Sequence

from ..ledger.ledger import Ledger
from ..models.formats import counted, listed, one_line, usd, whole
from ..sql.database import Row
from .filters import Filters, untimed_note
from .page import Block, Code, Fold, Heading, Items, Muted, Note, Paragraph, Table, Text
from .page_method import gap_causes
from .redaction import Redactor
from .usage import Spend, sum_known

_MOST_PROBLEMS = 10
_MOST_NAMED = 8


def reconciliations(ledger: Ledger, filters: Filters) -> list[Row]:
    return ledger.rows("report/reconciliations", is_filtered=bool(filters.flags))


def unexplained_gap(reconciled: Sequence[Row]) -> str:
    """A sentence, if there is anything to say."""
    sessions = sum(row["unexplained_sessions"] for row in reconciled)
    amount = sum(row["unexplained_usd"] or 0 for row in reconciled)
    return (
        f"In {counted(sessions, 'session')}, Claude Code's own total differs by an unexplained {usd(amount)}."
        if sessions
        else ""
    )


def quality_blocks(
    ledger: Ledger, filters: Filters, total: Row, models: dict[str, Spend], reconciled: Sequence[Row], names: Redactor
) -> list[Block]:
    checks = {
        "Every request has a price.": _unpriced(total, models, names),
        "No total rests on a placeholder output count.": _lower_bounds(total),
        "Every subagent that a session names is counted.": _missing_subagents(total),
        "Every line in the store was read.": _unread(ledger, names),
    }
    blocks: list[Block] = [note for note in checks.values() if note]
    if untimed := untimed_note(ledger, filters):
        blocks.append(Note("warning", untimed))
    if passed := [claim for claim, note in checks.items() if not note]:
        blocks.append(Fold(f"{counted(len(passed), 'check')} passed", [Items(passed)]))
    return [*blocks, Heading("Against Claude Code's own totals"), *_against_the_client(reconciled, filters)]


def _unpriced(total: Row, models: dict[str, Spend], names: Redactor) -> Note | None:
    if not total["unpriced_requests"]:
        return None
    unpriced = [one_line(names.model(model), 100) for model, spend in models.items() if spend.unpriced_requests]
    return Note(
        "warning",
        f"No price for {counted(total['unpriced_requests'], 'request')}",
        f"Dollars leave out what went to {listed(unpriced, _MOST_NAMED)}.",
        ["Give a price or an alias, and history is repriced: see ", Code("costreplay prices --help"), "."],
    )


def _lower_bounds(total: Row) -> Note | None:
    if not total["lower_bound_requests"]:
        return None
    return Note(
        "warning",
        f"The output count of {counted(total['lower_bound_requests'], 'request')} is a lower bound",
        "The transcript does not record how these responses ended, so their output count may be a placeholder. Older "
        "versions of Claude Code did this routinely. Input and cache counts are not affected.",
    )


def _missing_subagents(total: Row) -> Note | None:
    if not total["missing_subagents"]:
        return None
    return Note(
        "warning",
        f"No transcript for {counted(total['missing_subagents'], 'subagent')}",
        "A session names them, but their requests are in no file that was read, so their cost is not counted.",
        ["If the sessions' ", Code("subagents"), " folders still exist, give them to ", Code("costreplay ingest"), "."],
    )


def _unread(ledger: Ledger, names: Redactor) -> Note | None:
    kinds = ledger.rows("report/problems", most=_MOST_PROBLEMS)
    if not kinds:
        return None
    rows: list[list[Text]] = [
        [
            one_line(kind["reason"], 200),
            whole(kind["problems"]),
            Code(one_line(kind["path"], 300) + (f":{kind['line']}" if kind["line"] else "")),
        ]
        for kind in kinds
    ]
    if rest := kinds[0]["all_problems"] - sum(kind["problems"] for kind in kinds):
        rows.append([Muted("others"), whole(rest), ""])
    return Note(
        "warning",
        f"{counted(kinds[0]['all_problems'], 'line or file', 'lines or files')} in the store could not be fully read",
        [
            "Requests and calls there may be missing from these figures. ",
            Code('costreplay sql "from ingest_problems"'),
            " lists them.",
        ],
        # A reason can quote a path.
        blocks=[] if names.is_on else [Fold("Which", [Table(["Problem", "Times", "First at"], rows, (0, 2))])],
    )


def _against_the_client(reconciled: Sequence[Row], filters: Filters) -> Iterator[Block]:
    if not reconciled:
        advice = [Code("costreplay statusline"), " records one as you work, and ", Code("costreplay snapshot")]
        yield Paragraph(
            [
                "Not checked: none of these sessions has a total from the client. ",
                *advice,
                " takes pasted ",
                Code("/cost"),
                " text.",
            ]
        )
        return
    rows: list[list[Text]] = [
        [
            gap_causes(row["explanation"]),
            *_figures([row]),
        ]
        for row in reconciled
    ]
    notes = [
        "The gap is the client's total less ours, where both are known.",
        "Sessions are compared whole, whatever the filters." if filters.flags else "",
        unexplained_gap(reconciled),
    ]
    headers = ["What explains the gap", "Sessions", "Client", "Ours", "Gap"]
    yield Table(headers, rows, total=["Total", *_figures(reconciled)], footnote=" ".join(filter(None, notes)))


def _figures(rows: Sequence[Row]) -> list[str]:
    dollars = (usd(sum_known([row[column] for row in rows])) for column in ("reported_usd", "cost_usd", "gap_usd"))
    return [whole(sum(row["sessions"] for row in rows)), *dollars]

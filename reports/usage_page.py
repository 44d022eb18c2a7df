"""The usage report: what was spent, on what, and what could be changed."""

from collections import Counter
from collections.abc import Sequence

from ..ledger.ledger import Ledger
from ..models.formats import LIST_PRICE_NOTE, counted, one_line, percent, whole
from ..sql.database import Row
from .cache_use import cache_use
from .filters import Filters, nothing_matches
from .page import Block, Code, Downloads, Figure, Link, Muted, Page, Section, Span, Text
from .page_cells import cost, project_name, spend_caveat, total_cost, when
from .page_files import csv_download, json_download
from .page_method import provenance, rule_set_name
from .redaction import Redactor
from .tool_use import tool_use
from .usage import PeriodUsage, Spend, usage_by_period
from .usage_causes import cache_blocks, money_blocks, rebuilds
from .usage_findings import what_to_change
from .usage_quality import quality_blocks, reconciliations, unexplained_gap
from .usage_spend import (
    MOST_ROWS,
    dearest_prompts,
    dearest_sessions,
    groups_table,
    models_table,
    over_time,
    spend_by_model,
    token_kinds_table,
)

_TITLE = "Claude Code usage"
_NOTABLE_SHARE = 0.25
_SPEND_COLUMNS = [field for field in Spend._fields if field != "unpriced_models"]


def usage_page(ledger: Ledger, filters: Filters | None = None, *, redact: bool = False) -> Page:
    filters, names = filters or Filters(), Redactor(redact)
    zone = filters.zone
    ledger.select(filters.selection)
    total = ledger.row("report/totals")
    if not total["billed_rows"]:
        return _empty_page(ledger, filters, names)
    days = usage_by_period(ledger, filters)
    models, use, cache = spend_by_model(days), tool_use(ledger, filters), cache_use(ledger, filters)
    groups = {by: ledger.rows("report/groups", by=by, most=MOST_ROWS) for by in ("project", "branch", "agent", "label")}
    # These come first so that stand-ins are numbered from the dearest.
    places = _places(groups, total, names)
    dearest = [dearest_sessions(ledger, total, zone, names), dearest_prompts(ledger, total, zone, names)]
    kinds = [models_table(models, total, names), token_kinds_table(ledger, total), *_agents(groups, total, names)]
    money = money_blocks(use, total, rule_set_name(ledger, names), names)
    lost, reconciled = rebuilds(cache), reconciliations(ledger, filters)
    quality = quality_blocks(ledger, filters, total, models, reconciled, names)
    calls = f"≥\xa0{whole(use.total.calls)}" if use.unreadable_lines else whole(use.total.calls)
    return Page(
        _TITLE,
        subtitle=_subtitle(filters, names),
        headline=_headline(total, groups["project"], models, filters, names),
        caveat=_caveat(total, use.unreadable_lines, reconciled),
        figures=[
            Figure("Prompts", whole(total["turns"]), f"in {counted(total['sessions'], 'session')}"),
            Figure("Requests", whole(total["requests"]), f"to {counted(len(models), 'model')}"),
            Figure("Tool calls", calls, _results_share(use.total.cost_usd, total)),
            Figure("Cache rebuilds", cost(lost), counted(lost["misses"], "miss", "misses")),
        ],
        sections=[
            Section("What could I change?", what_to_change(ledger, filters, cache, names), "change", "What to change"),
            Section("When was it spent?", over_time(days, models, total, names), "when", "When"),
            Section("On which models, tokens and subagents?", kinds, "models", "Models"),
            Section("In which projects and branches?", places, "projects", "Projects"),
            Section("Which sessions and prompts cost most?", dearest, "sessions", "Sessions"),
            Section("Where did the money go?", money, "shares", "Tools"),
            Section("When was the cache lost?", cache_blocks(cache, zone, names), "cache", "Cache"),
            Section("How good is the data?", quality, "quality", "Data"),
            Section(
                "How was this worked out?",
                [provenance(ledger, zone, names), _downloads(days, total, names)],
                "method",
                "Method",
            ),
        ],
    )


def _empty_page(ledger: Ledger, filters: Filters, names: Redactor) -> Page:
    if filters.flags:
        reason = names.text(nothing_matches(ledger, filters), "")
        return Page(_TITLE, "No requests match these filters.", reason, subtitle=_subtitle(filters, names))
    advice = [Code("costreplay ingest PATH"), " reads transcripts from any folder, and ", Code("costreplay demo")]
    return Page(_TITLE, "The store holds no requests.", [*advice, f" shows a sample report. {LIST_PRICE_NOTE}"])


def _subtitle(filters: Filters, names: Redactor) -> Text:
    given = {kind: getattr(filters, kind) for kind in ("project", "branch", "label")}
    flags = filters._replace(**{kind: name and names.text(name) for kind, name in given.items()}).flags
    return ["Only ", Code(one_line(flags, 300))] if flags else ""


def _headline(total: Row, projects: Sequence[Row], models: dict[str, Spend], filters: Filters, names: Redactor) -> Text:
    first, last = when(total["first_at"], filters.zone), when(total["last_at"], filters.zone)
    span = "" if total["first_at"] is None else f" on {first}" if first == last else f" from {first} to {last}"
    sessions = f"{counted(total['sessions'], 'session')}{span}"
    if total["cost_usd"] is None:
        return f"The cost of {sessions} is unknown: no model used has a price."
    sentence: list[Span] = [f"{sessions} cost ", total_cost(total)]
    model, spend = next(iter(models.items()))
    in_project, on_model = (
        (part or 0) / (total["cost_usd"] or 1) for part in (projects[0]["cost_usd"], spend.cost_usd)
    )
    if len(projects) > 1 and projects[0]["name"] and in_project >= _NOTABLE_SHARE:
        sentence += [f", {percent(in_project)} of it in ", Link(project_name(projects[0]["name"], names), "projects")]
    elif len(models) > 1 and on_model >= _NOTABLE_SHARE:
        sentence += [f", {percent(on_model)} of it on ", Link(one_line(names.model(model), 60), "models")]
    return [*sentence, "."]


def _caveat(total: Row, unreadable_lines: int, reconciled: Sequence[Row]) -> Text:
    unread = f"{counted(unreadable_lines, 'line')} could not be read, so requests or calls may be missing."
    sentences = [spend_caveat(total), unread if unreadable_lines else "", unexplained_gap(reconciled)]
    return [*(f"{sentence} " for sentence in sentences if sentence), Link("More on the data.", "quality")]


def _results_share(amount: float | None, total: Row) -> str:
    return f"results took {percent(amount / total['cost_usd'])}" if amount and total["cost_usd"] else ""


def _places(groups: dict[str, list[Row]], total: Row, names: Redactor) -> list[Block]:
    short_names = Counter(project_name(row["name"], names) for row in groups["project"] if row["name"])

    def project(path: str) -> Text:
        name = project_name(path, names)
        return name if short_names[name] == 1 else [name, Muted(f" · {one_line(path, 120)}")]

    def branch(name: str) -> Text:
        return one_line(names.name("branch", name), 80)

    def label(name: str) -> Text:
        return one_line(names.name("label", name), 80)

    tables: list[Block] = [
        groups_table("Project", groups["project"], total, project, Muted("unknown")),
        groups_table("Branch", groups["branch"], total, branch, Muted("none recorded")),
    ]
    if any(row["name"] for row in groups["label"]):
        tables.insert(0, groups_table("Merged from", groups["label"], total, label, "this store"))
    return tables


def _agents(groups: dict[str, list[Row]], total: Row, names: Redactor) -> list[Block]:
    def agent(kind: str) -> Text:
        return f"{one_line(names.agent(kind), 80)} subagents" if kind else "subagents of unknown type"

    if all(row["name"] is None for row in groups["agent"]):
        return []
    return [groups_table("Thread", groups["agent"], total, agent, "main conversation")]


def _downloads(days: Sequence[PeriodUsage], total: Row, names: Redactor) -> Downloads:
    rows = [
        [day.period, names.model(model), *(getattr(spend, column) for column in _SPEND_COLUMNS)]
        for day in days
        for model, spend in sorted(day.usage.models.items())
    ]
    totals = {key: value for key, value in total.items() if key != "billed_rows"}
    return Downloads(
        [
            csv_download("Spend by day and model (CSV)", "spend.csv", ["date", "model", *_SPEND_COLUMNS], rows),
            json_download("Totals (JSON, times in UTC)", "totals.json", totals),
        ]
    )

"""The usage report: what was spent, on what, and what could be changed."""

from collections import Counter

from msgspec.structs import asdict

from ...analysis.overview import Overview
from ...analysis.spend import Bill, Spend
from ...models.filters import Filters
from ...models.formats import LIST_PRICE_NOTE, counted, one_line, percent, whole
from ..cells import cost, project_name, spend_caveat, total_cost, when
from ..page.blocks import Block, Code, Downloads, Figure, Link, Muted, Page, Section, Span, Text
from ..page.files import csv_download, json_download
from ..provenance import provenance
from .causes import cache_blocks, money_blocks
from .change import change_sections
from .findings import what_to_change
from .quality import quality_blocks, unexplained_gap
from .spend import (
    dearest_prompts,
    dearest_sessions,
    models_table,
    most_expensive_day,
    over_time,
    ranked_table,
    token_kinds_table,
)

_TITLE = "Claude Code usage"
_NOTABLE_SHARE = 0.25
_SPEND_COLUMNS = [*Spend.__struct_fields__[:-1], "cost_usd", "unpriced_requests", "is_lower_bound"]


def usage_page(found: Overview, is_redacted: bool) -> Page:
    if found.bill.spend.is_empty:
        return _empty_page(found.filters)
    use, lost, totals = found.tools, found.cache.misses(), found.totals
    kinds = [models_table(found), token_kinds_table(found), *_agents(found)]
    dearest = [dearest_sessions(found, is_redacted), dearest_prompts(found, is_redacted)]
    method = [provenance(found.provenance, is_redacted), _downloads(found)]
    calls = f"≥\xa0{whole(use.total.calls)}" if use.unreadable_lines else whole(use.total.calls)
    results_share = (use.total.cost.usd or 0) / (found.bill.cost.usd or 1)
    peak = most_expensive_day(found)
    return Page(
        _title(found.bill),
        subtitle=_subtitle(found.filters),
        headline=_headline(found),
        caveat=_caveat(found),
        figures=[
            Figure("Prompts", whole(totals.turns), f"in {counted(totals.sessions, 'session')}"),
            Figure("Requests", whole(found.bill.spend.requests), f"to {counted(len(found.models), 'model')}"),
            Figure("Tool calls", calls, f"results cost {percent(results_share)} of the bill" if results_share else ""),
            Figure("Cache rebuilds", cost(lost.rebuild), counted(lost.misses, "miss", "misses")),
            *([Figure("Most expensive day", cost(peak[1]), Link(peak[0], "when"))] if peak else []),
        ],
        sections=[
            Section("What could I change?", what_to_change(found), "change", "What to change"),
            *change_sections(found.change),
            Section("When was it spent?", over_time(found), "when", "When"),
            Section("On which models, tokens and subagents?", kinds, "models", "Models"),
            Section("In which projects and branches?", _places(found), "projects", "Projects"),
            Section("Which sessions and prompts cost most?", dearest, "sessions", "Sessions"),
            Section("Where did the money go?", money_blocks(found, is_redacted), "shares", "Tools"),
            Section("When was the cache lost?", cache_blocks(found), "cache", "Cache"),
            Section("How good is the data?", quality_blocks(found, is_redacted), "quality", "Data"),
            Section("How was this worked out?", method, "method", "Method"),
        ],
    )


def _empty_page(filters: Filters) -> Page:
    """It does not say what the store has instead: that would name other projects."""
    if filters.flags:
        return Page(_TITLE, "No requests match these filters.", subtitle=_subtitle(filters))
    advice = [Code("costreplay ingest PATH"), " reads transcripts from any folder, and ", Code("costreplay demo")]
    return Page(_TITLE, "The store holds no requests.", [*advice, f" shows a sample report. {LIST_PRICE_NOTE}"])


def _subtitle(filters: Filters) -> Text:
    return ["Only ", Code(one_line(filters.flags, 300))] if filters.flags else ""


def _headline(found: Overview) -> Text:
    totals, whole_usd, projects = found.totals, found.bill.cost.usd, found.projects
    first, last = (when(moment, found.filters.zone) for moment in (totals.first_at, totals.last_at))
    span = "" if totals.first_at is None else f" on {first}" if first == last else f" from {first} to {last}"
    sessions = f"{counted(totals.sessions, 'session')}{span}"
    if whole_usd is None:
        return f"The cost of {sessions} is unknown: no model used has a price."
    sentence: list[Span] = [f"{sessions} cost ", total_cost(found.bill.cost)]
    model, spend = next(iter(found.models.items()))
    in_project, on_model = ((part.usd or 0) / (whole_usd or 1) for part in (projects[0].cost, spend.cost))
    if len(projects) > 1 and projects[0].name and in_project >= _NOTABLE_SHARE:
        sentence += [f", {percent(in_project)} of it in ", Link(project_name(projects[0].name), "projects")]
    elif len(found.models) > 1 and on_model >= _NOTABLE_SHARE:
        sentence += [f", {percent(on_model)} of it on ", Link(one_line(model, 60), "models")]
    return [*sentence, "."]


def _caveat(found: Overview) -> Text:
    others = found.tools.unreadable_lines - found.bill.unread_lines
    noun = "other line" if found.bill.unread_lines else "line"
    unread = f"{counted(others, noun)} could not be read, so calls may be missing."
    sentences = [spend_caveat(found.bill), unread if others > 0 else "", unexplained_gap(found.reconciled)]
    return [*(f"{sentence} " for sentence in sentences if sentence), Link("More on the data.", "quality")]


def _places(found: Overview) -> list[Block]:
    short_names = Counter(project_name(row.name) for row in found.projects if row.name)

    def project(path: str) -> Text:
        name = project_name(path)
        return name if short_names[name] == 1 else [name, Muted(f" · {one_line(path, 120)}")]

    bill, unknown, no_branch = found.bill, Muted("unknown"), Muted("none recorded")
    tables: list[Block] = [
        ranked_table("Project", found.projects, bill, lambda row: project(row.name) if row.name else unknown),
        ranked_table("Branch", found.branches, bill, lambda row: one_line(row.name, 80) if row.name else no_branch),
    ]
    if bill.merged:
        tables.insert(0, ranked_table("Merged from", found.labels, bill, lambda row: row.name or "this store"))
    return tables


def _agents(found: Overview) -> list[Block]:
    def thread(kind: str | None) -> Text:
        if kind is None:
            return "main conversation"
        return f"{one_line(kind, 80)} subagents" if kind else "subagents of unknown type"

    has_subagents = any(row.name is not None for row in found.agents)
    return [ranked_table("Thread", found.agents, found.bill, lambda row: thread(row.name))] if has_subagents else []


def _downloads(found: Overview) -> Downloads:
    rows = [
        [day.period, model, *list(asdict(spend).values())[:-1], *asdict(spend.cost).values()]
        for day in found.days
        for model, spend in sorted(day.usage.models.items())
    ]
    bill = found.bill
    totals = {"requests": bill.spend.requests} | asdict(found.totals)
    totals |= {
        "cost_usd": bill.cost.usd,
        "unpriced_requests": bill.cost.unpriced_requests,
        "lower_bound_requests": bill.placeholder_requests,
        "is_lower_bound": bill.cost.is_lower_bound,
        "missing_subagents": bill.missing_subagents,
        "reported_usd": bill.reported_usd,
        "unrecorded_usd": bill.unrecorded_usd,
    }
    return Downloads(
        [
            csv_download("Spend by day and model (CSV)", "spend.csv", ["date", "model", *_SPEND_COLUMNS], rows),
            json_download("Totals (JSON, times in UTC)", "totals.json", totals),
        ]
    )


def _title(bill: Bill) -> str:
    return "Codex usage" if bill.is_all_codex else "Claude Code and Codex usage" if bill.codex_requests else _TITLE

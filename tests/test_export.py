import io
from zipfile import ZipFile

import msgspec
import polars as pl
import pytest
from builders import Transcript, all_views, costreplay, ingest
from hazards import write_lines, write_sample

from costreplay import CostreplayError
from costreplay.ingest.archive import Piece, decode
from costreplay.ingest.redacted import FIELDS, read_redacted
from costreplay.ingest.rows import Cohort, Row
from costreplay.ledger.export import export
from costreplay.ledger.ledger import open_ledger
from costreplay.ledger.pastes import read_paste, record_paste

TEXT_COLUMNS = [
    "label",
    "title",
    "prompt",
    "project",
    "git_branch",
    "command",
    "rule",
    "tool_name",
    "mcp_server",
    "source",
    "path",
    "snapshot_id",
]


def all_text(folder):
    with ZipFile(folder / "costreplay-bundle.zip") as bundle:
        members = [bundle.read(name) for name in bundle.namelist()]
    pieces = [decode(io.BytesIO(member))[1].decode() for member in members[:-1]]
    return repr([members, pieces, [pl.read_parquet(path).rows() for path in folder.glob("*.parquet")]])


def figures(folder, view):
    frame = pl.read_parquet(folder / f"{view}.parquet").drop(TEXT_COLUMNS, strict=False)
    return sorted(frame.with_columns(pl.col(pl.Float64).round(7)).rows(), key=repr)


def test_parquet_holds_the_views_and_the_redacted_form_the_same_figures(store, projects, tmp_path):
    write_sample(projects)
    ingest(store, projects)
    whole, redacted = tmp_path / "whole[1]", tmp_path / "redacted"
    assert "secrets" in costreplay("export", whole).stderr
    costreplay("export", redacted, "--redact")
    views = all_views(store)
    assert {path.stem for path in whole.glob("*.parquet")} == set(views)
    whole = whole.rename(tmp_path / "whole")
    for view, rows in views.items():
        assert len(figures(whole, view)) == len(rows)
        assert figures(redacted, view) == figures(whole, view), view
    buckets = pl.read_parquet(redacted / "tool_calls.parquet").filter(tool_name="Bash")["bucket"]
    assert sorted(buckets) == ["bash-read", "bash-search"]
    assert "SECRET" in all_text(whole)
    assert "SECRET" not in all_text(redacted)


def test_no_field_lets_text_through(store, projects, tmp_path):
    odd = Transcript(version="SECRET").prompt("x").reply(model="arn:aws:SECRET", stop_reason="SECRET", id="a SECRET")
    odd.reply(diagnostics={"cache_miss_reason": {"type": "SECRET"}}, calls=[("a SECRET", "SECRET", {})])
    odd.result("a SECRET", toolUseResult={"agentId": "SECRET", "status": "SECRET", "agentType": "SECRET"})
    odd.line("result", subtype="SECRET", modelUsage={"SECRET": {"outputTokens": 5}}, total_cost_usd=1)
    odd.line("attachment", attachment={"type": "model_call", "sent": {"model": "SECRET"}})
    nameless = Transcript("x").prompt("Hi").reply().line("cost-state", totalCostUSD=1).records
    write_lines(projects / "SECRET.jsonl", [record | {"sessionId": None} for record in nameless])
    write_lines(projects / "SECRET-too" / "subagents" / "agent-SECRET.meta.json", [{"agentType": "SECRET"}])
    odd.save(projects)
    ingest(store, projects)
    with open_ledger(store) as ledger:
        tags = {"arm": "SECRET", "task": "SECRET", "session": "SECRET-tag"}
        record_paste(ledger, read_paste(b"SECRET\nTotal cost: $1.50\n", "paste", tags))
        export(ledger, tmp_path / "out", "ann", redact=True)
    text = all_text(tmp_path / "out")
    assert "SECRET" not in text, text[text.index("SECRET") - 100 :][:200]


def test_each_field_of_a_row_is_either_exported_or_withheld():
    withheld = {"piece_id", "source_id", "signature", "request_id", "file_path", "agent_description"}
    for kind in set(Row.__subclasses__()) - {Cohort}:
        assert set(kind.__struct_fields__) - withheld == set(FIELDS[kind])


def test_redacted_rows_of_format_1_are_read():
    """Never change these lines: stores hold them."""
    lines = [
        b'{"row":"responses","line":2,"session_id":"s","logged_at":"2026-06-01T12:00:00Z","request_name": "m:1:2:3",'
        b'"purpose":"turn","model":"claude-sonnet-4-6","input_tokens":1,"output_tokens":9,"cache_read_tokens":2,'
        b'"cache_write_5m_tokens":3,"cache_write_1h_tokens":0,"output_bytes":5,"last_line":2}',
        b'{"row":"calls","line":2,"tool_call_id":"t","tool_name":"Bash","command":"# redacted: bash-read"}',
        b'{"row":"results","line":3,"tool_call_id":"t","outcome":"ok","result_bytes":7}',
        b'{"row":"prompts","line":1,"uuid":"u","kind":"typed","prompt":"~1a"}',
        b'{"row":"marks","line":4,"kind":"compaction"}',
        b'{"row":"inline_lines","line":5,"uuid":"v"}',
        b'{"row":"agents","line":6,"agent_id":"a1"}',
        b'{"row":"totals","line":7,"total_id":"s/1","kind":"result","reported_usd":0.5,"models":[]}',
    ]
    header = {"generation": 0, "start_byte": 0, "byte_count": 1, "digest": "", "first_line": 1, "is_complete": True}
    rows = read_redacted(Piece(path="~", kind="redacted", **header), b"\n".join(lines))
    for row, line in zip(rows, lines, strict=True):
        given = msgspec.json.decode(line)
        assert row.table == f"seen_{given.pop('row')}"
        assert given.items() <= msgspec.to_builtins(row).items()


def test_public_transcripts_keep_their_figures_and_none_of_their_words(public_store, tmp_path):
    with open_ledger(public_store) as ledger:
        export(ledger, tmp_path, "ann", redact=True)
    requests, calls = (pl.read_parquet(tmp_path / f"{view}.parquet") for view in ("requests", "tool_calls"))
    assert (len(requests), len(calls), round(requests["cost_usd"].sum(), 2)) == (4972, 5291, 496.58)
    text = all_text(tmp_path).lower()
    assert not [word for word in ("irrlicht", "/users/", "/home/", ".jsonl", "chrome", "please") if word in text]


def test_mistakes_are_refused(store, tmp_path):
    (tmp_path / "file").touch()
    with open_ledger(store) as ledger:
        for target, label in (
            (store / "staging", "ann"),
            (tmp_path / "file", "ann"),
            (tmp_path, ""),
            (tmp_path, "a\n"),
        ):
            with pytest.raises(CostreplayError):
                export(ledger, target, label, redact=False)


def test_a_redacted_title_still_explains_the_gap_that_it_caused(store, projects, tmp_path):
    session = Transcript().prompt("Go").reply(output=100_000).line("ai-title", aiTitle="SECRET")
    session.save(projects)
    status = {"session_id": "s1", "version": session.version, "cost": {"total_cost_usd": 1.501}}
    write_lines(projects / "status.jsonl", [status])
    ingest(store, projects)
    costreplay("export", tmp_path / "out", "--redact")
    ((gap, explanation),) = pl.read_parquet(tmp_path / "out" / "reconciliations.parquet")[
        "gap_usd", "explanation"
    ].rows()
    assert (gap, explanation) == (pytest.approx(0.001), "omitted-requests")
    assert "SECRET" not in all_text(tmp_path / "out")

import io
import json
import os
import shutil
from zipfile import ZipFile

import msgspec
import polars as pl
import pytest
from builders import Transcript, all_views, costreplay, ingest, query
from hazards import pieces_of, write_lines, write_sample

from costreplay import CostreplayError
from costreplay.ingest.piece import Piece
from costreplay.ingest.redacted import FIELDS, read_redacted
from costreplay.ingest.rows import Cohort, Row
from costreplay.store.archive.pieces import decode
from costreplay.store.opening import open_writer
from costreplay.store.pastes import Labels, read_paste, record_paste
from costreplay.store.sharing.export import export

pytestmark = pytest.mark.slow

TEXT_COLUMNS = [
    "label",
    "title",
    "prompt",
    "project",
    "folder",
    "git_branch",
    "command",
    "rule",
    "tool_name",
    "mcp_server",
    "source",
    "path",
    "pattern",
    "input",
    "result_end",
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
    assert "secrets" in costreplay("export", whole, "--with-text").stderr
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
    with open_writer(store) as writer:
        labels = Labels(arm="SECRET", task="SECRET", session="SECRET-tag")
        record_paste(writer, read_paste(b"SECRET\nTotal cost: $1.50\n", "paste"), labels)
        export(writer, tmp_path / "out", "ann", "redacted")
    text = all_text(tmp_path / "out")
    assert "SECRET" not in text, text[text.index("SECRET") - 100 :][:200]


def test_each_field_of_a_row_is_either_exported_or_withheld():
    withheld = {"piece_id", "source_id", "signature", "request_id", "message_id", "agent_description"}
    withheld |= {"path", "pattern", "input", "result_end"}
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
    with open_writer(public_store) as writer:
        export(writer, tmp_path, "ann", "redacted")
    requests, calls = (pl.read_parquet(tmp_path / f"{view}.parquet") for view in ("requests", "tool_calls"))
    assert (len(requests), len(calls), round(requests["cost_usd"].sum(), 2)) == (4972, 5291, 496.58)
    text = all_text(tmp_path).lower()
    assert not [word for word in ("irrlicht", "/users/", "/home/", ".jsonl", "chrome", "please") if word in text]


def test_mistakes_are_refused(store, tmp_path):
    (tmp_path / "file").touch()
    with open_writer(store) as writer:
        for target, label in (
            (store / "staging", "ann"),
            (tmp_path / "file", "ann"),
            (tmp_path, ""),
            (tmp_path, "a\n"),
        ):
            with pytest.raises(CostreplayError):
                export(writer, target, label, "with-text")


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


def test_by_default_it_holds_no_text_but_names_projects_and_branches(store, projects, tmp_path):
    session = Transcript(branch="fix-cart").prompt("SECRET").use("Bash", "cat SECRET", "SECRET")
    session.use("mcp__SECRET__look").reply("SECRET").line("ai-title", aiTitle="SECRET").save(projects)
    costreplay("export", tmp_path / "out", "--label", "ann")
    costreplay("export", tmp_path / "hidden", "--label", "ann", "--redact")
    assert "SECRET" not in all_text(tmp_path / "out")
    assert not [name for name in ("shop", "fix-cart") if name in all_text(tmp_path / "hidden")]
    team = ("--store", tmp_path / "team")
    costreplay("merge", tmp_path / "hidden", tmp_path / "out", *team)
    assert query(team[1], "select project, git_branch, requests from sessions") == [("/work/shop", "fix-cart", 3)]
    assert list(json.loads(costreplay("daily", "-i", "-p", "shop", "--json", *team).stdout)["projects"]) == [
        "-work-shop"
    ]


@pytest.mark.parametrize(("flags", "is_private"), [([], True), (["--with-text"], True), (["--redact"], False)])
def test_only_the_owner_reads_what_is_not_redacted(projects, tmp_path, flags, is_private):
    Transcript().prompt("Go").reply().save(projects)
    (tmp_path / "out").mkdir(mode=0o777)
    before = os.umask(0o022)
    try:
        costreplay("export", tmp_path / "out", *flags)
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "out").iterdir()} == {0o600 if is_private else 0o644}


def export_from(store, target, form="with-text"):
    with open_writer(store) as writer:
        export(writer, target, "ann", form)
    return {path.name: path.read_bytes() for path in target.iterdir()}


def test_a_backup_is_replaced_only_by_one_that_has_all_of_it(store, projects, tmp_path):
    backup, session = tmp_path / "backup", Transcript().prompt("Go").reply()
    session.save(projects).write_text(session.text()[:-9])
    ingest(store, projects, Transcript("gone").prompt("Go").reply().save(projects))
    first = export_from(store, backup)
    ingest(tmp_path / "other", Transcript("s2").prompt("Go").reply().save(tmp_path / "elsewhere"))
    for source, form in ((tmp_path / "empty", "with-text"), (tmp_path / "other", "with-text"), (store, "figures")):
        with pytest.raises(CostreplayError, match="Nothing was written"):
            export_from(source, backup, form)
    assert {path.name: path.read_bytes() for path in backup.iterdir()} == first
    ingest(store, session.reply().save(projects))
    costreplay("forget", "--session", "gone", "--yes")
    export_from(store, backup)
    assert pl.read_parquet(backup / "sessions.parquet")["session_id", "requests"].rows() == [("s1", 2)]
    pieces_of(store, "s1.jsonl")[0].write_bytes(b"damaged")
    shutil.rmtree(projects)
    with pytest.raises(CostreplayError, match="history that this store does not"):
        export_from(store, backup)


def test_someone_elses_parquet_is_left_alone_and_ours_is_replaced(store, tmp_path):
    export_from(store, tmp_path)
    (tmp_path / "costreplay-bundle.zip").unlink()
    export_from(store, tmp_path)
    (tmp_path / "costreplay-bundle.zip").unlink()
    pl.DataFrame({"arm": ["a"]}).write_parquet(tmp_path / "runs.parquet")
    with pytest.raises(CostreplayError, match=r"runs\.parquet is not from an export"):
        export_from(store, tmp_path)

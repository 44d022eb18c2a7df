"""Files as other programs save them are read, or have their cause named."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
import zlib

import pytest
import zstandard
from builders import MODEL, Transcript, costreplay, ingest, query
from hazards import pieces_of, write_lines
from study_builders import SESSIONS

pytestmark = pytest.mark.slow

TEXT = Transcript().prompt("Grüße ≥").reply(output=100_000).text().replace("\\u00fc", "ü")
FORMS = {
    "gzip": gzip.compress(TEXT.encode()),
    "zstd": zstandard.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "PowerShell 5.1": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": ("\ufeff" + TEXT).encode("utf-16-be"),
    "with a mark": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "no mark": TEXT.encode("utf-16-le"),
    "big-endian, no mark": TEXT.encode("utf-16-be"),
    "UTF-32": TEXT.encode("utf-32"),
    "both": gzip.compress(TEXT.encode("utf-16")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_turn(store, tmp_path, form):
    (tmp_path / "saved").write_bytes(FORMS[form])
    ingest(store, tmp_path / "saved")
    assert query(store, "select prompt, cost_usd from turns") == [("Grüße ≥", 1.5)]


@pytest.mark.parametrize("encodings", [("utf-16", "utf-8", "utf-16-le"), ("utf-8", "utf-16-le"), ("utf-8", "utf-16")])
def test_shells_can_append_to_each_others_files(store, tmp_path, encodings):
    for number, encoding in enumerate(encodings):
        with (tmp_path / "log").open("ab") as file:
            file.write(TEXT.replace("s1", f"s{number}").replace("\n", "\r\n").encode(encoding))
        ingest(store, tmp_path / "log")
    assert query(store, "select prompt, cost_usd from turns") == [("Grüße ≥", 1.5)] * len(encodings)
    assert query(store, "from ingest_problems") == []


def zipped(text):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", text)
    return packed.getvalue()


def test_a_zip_of_other_things_is_no_problem(store, tmp_path):
    (tmp_path / "notes.zip").write_bytes(zipped('{"question": "Why?"}'))
    assert ingest(store, tmp_path / "notes.zip").unreadable == []


def test_a_lost_piece_is_healed_from_a_compressed_source(store, tmp_path):
    (tmp_path / "s.jsonl.gz").write_bytes(FORMS["gzip"])
    ingest(store, tmp_path / "s.jsonl.gz")
    pieces_of(store, "s.jsonl.gz")[0].unlink()
    assert "written anew" in costreplay("replay").stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (FORMS["gzip"][:-30], "cannot be unpacked"),
        (gzip.compress(TEXT.encode() + b"x" * 2**25), "unpacks to far more"),
        ("\n".join(json.dumps(json.loads(line), indent=2) for line in TEXT.splitlines()).encode(), "jq -c"),
        (json.dumps(list(map(json.loads, TEXT.splitlines()))).encode(), "jq -c"),
        (zipped(TEXT), "zip archive"),
        (zlib.compress(TEXT.encode()), "is not text"),
    ],
    ids=["cut short", "flood", "indented", "array", "zip", "unknown"],
)
def test_a_form_that_is_not_read_is_named_by_commands_and_studies(projects, content, cause):
    projects.mkdir(parents=True)
    (projects / "s.jsonl").write_bytes(content)
    done = costreplay("daily", "--json")
    assert cause in done.stderr
    assert json.loads(done.stdout)["totals"]["isLowerBound"]
    (projects.parent / "study.toml").write_text(SESSIONS)
    assert cause in costreplay("compare", projects.parent / "study.toml", status=2).stderr


USAGE = {"input_tokens": 3, "cache_creation_input_tokens": 20_000, "output_tokens": 1000}
INIT = {"type": "system", "subtype": "init", "session_id": "s", "model": MODEL, "tools": ["Bash"]}
SDK = {
    "SystemMessage": {"subtype": "init", "data": INIT},
    "AssistantMessage": {"content": [{"id": "t", "name": "Bash", "input": {"command": "ls"}}], "model": MODEL},
    "UserMessage": {"content": [{"tool_use_id": "t", "content": "a.py", "is_error": False}]},
    "ResultMessage": {
        "subtype": "success",
        "num_turns": 1,
        "session_id": "s",
        "total_cost_usd": 0.090009,
        "usage": USAGE,
    },
}
DUMPS = {
    "bare": lambda _name, fields: fields,
    "type": lambda name, fields: {"type": name} | fields,
    "_type": lambda name, fields: fields | {"_type": name},
    "wrapped": lambda name, fields: {"type": name, "message": fields},
}


@pytest.mark.parametrize("dump", DUMPS)
@pytest.mark.parametrize("is_new", [False, True])
def test_the_python_sdks_log(store, tmp_path, dump, is_new):
    counts = {"inputTokens": 3, "cacheCreationInputTokens": 20_000, "outputTokens": 1000}
    newer = {
        "AssistantMessage": {"usage": USAGE | {"output_tokens": 1}},
        "ResultMessage": {"model_usage": {MODEL: counts}},
    }
    lines = [DUMPS[dump](name, fields | (newer.get(name, {}) if is_new else {})) for name, fields in SDK.items()]
    for end in (3, 4):
        write_lines(tmp_path / "run.jsonl", lines[:end])
        ingest(store, tmp_path / "run.jsonl")
    assert query(store, "select session_id, round(sum(cost_usd), 6) from requests group by 1") == [("s", 0.090009)]
    assert query(store, "select session_id, command, outcome from tool_calls") == [("s", "ls", "ok")]
    costreplay("forget", "--session", "s", "--yes")
    assert query(store, "from internal.seen_calls") == query(store, "from sessions") == []


@pytest.mark.parametrize("lines", [slice(3), slice(1, 3), slice(7)], ids=["killed", "no start", "after a whole run"])
def test_an_sdk_log_with_no_counts_and_no_result_is_a_lower_bound(projects, lines):
    write_lines(projects / "run.jsonl", ([fields | {"parent_tool_use_id": None} for fields in SDK.values()] * 2)[lines])
    assert json.loads(costreplay("daily", "--json").stdout)["totals"]["isLowerBound"]
    assert "without a result" in costreplay("sql", "select reason from ingest_problems", "--json").stdout


def test_an_sdk_log_with_no_start_takes_its_answers_model(store, tmp_path):
    ingest(store, write_lines(tmp_path / "run.jsonl", list(SDK.values())[1:]))
    assert query(store, "select model, cost_usd from requests") == [(MODEL, 0.090009)]
    assert query(store, "from ingest_problems") == []


def test_sdk_logs_whose_answers_have_no_id_stay_apart(store, tmp_path):
    for name in "ab":
        start = {"subtype": "init", "data": INIT | {"session_id": name}}
        ingest(store, write_lines(tmp_path / name / "run.jsonl", [start, SDK["AssistantMessage"] | {"usage": USAGE}]))
    assert query(store, "select session_id, cost_usd from requests order by 1") == [("a", 0.090009), ("b", 0.090009)]


def test_a_record_of_no_known_kind_with_counts_is_a_problem(store, projects):
    session = Transcript().prompt("Go").reply().reply()
    del session.records[-1]["type"]
    ingest(store, session.save(projects))
    assert query(store, "select line from ingest_problems") == [(3,)]


def test_a_teammates_message_is_no_prompt_and_an_undecided_call_did_not_run(store, projects):
    session = (
        Transcript()
        .prompt("Go")
        .use("mcp__crm__find", text="x is unavailable, so auto mode cannot determine the safety of it", is_error=True)
    )
    ingest(store, session.prompt('<teammate-message teammate_id="a">idle</teammate-message>').reply().save(projects))
    assert query(store, "select prompt from turns union all select outcome from tool_calls order by 1") == [
        ("Go",),
        ("denied",),
    ]

"""Damaged pieces, folders that are not stores, and lines that are too much."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from builders import Transcript, costreplay, ingest, query
from hazards import pieces_of, run, spend

from costreplay import CostreplayError
from costreplay.ingest.clients.claude_code import readers
from costreplay.store.loading import Host
from costreplay.store.opening import open_writer

pytestmark = pytest.mark.slow

BOTH = {"hurt": (3, 300), "fine": (1, 100)}


@pytest.fixture
def source(store, projects):
    """Archived in three pieces."""
    Transcript("fine").prompt("Hi").reply().save(projects)
    transcript = Transcript("hurt").prompt("Hi")
    for _ in range(3):
        path = transcript.reply().save(projects)
        ingest(store, projects)
    return path


def flip(position):
    def damage(path):
        content = bytearray(path.read_bytes())
        content[position] ^= 0x10
        path.write_bytes(content)

    return damage


DAMAGE = {
    "header": flip(30),
    "content": flip(-20),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-2]),
    "missing": Path.unlink,
}


def replay(store):
    notices = []
    with open_writer(store, Host(notices.append)) as writer:
        writer.replay()
    return "\n".join(notices)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_piece_is_named_and_costs_only_itself(store, source, damage):
    piece = pieces_of(store, "hurt.jsonl")[1]
    DAMAGE[damage](piece)
    source.unlink()
    assert piece.name in replay(store)
    assert spend(store) == {"hurt": (2, 200), "fine": (1, 100)}
    kept = list(store.glob("*.before-replay*"))
    assert len(kept) == 1
    replay(store)
    assert list(store.glob("*.before-replay*")) == kept


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_lost_piece_is_healed_from_its_source(store, source, damage):
    piece = pieces_of(store, "hurt.jsonl")[1]
    before = piece.read_bytes()
    DAMAGE[damage](piece)
    assert "written anew" in replay(store)
    assert piece.read_bytes() == before
    assert spend(store) == BOTH
    assert not list(store.glob("*.before-replay*"))


def test_any_command_notices_a_missing_piece_and_its_return(store, source, projects, tmp_path):
    piece = pieces_of(store, "hurt.jsonl")[1]
    piece.rename(tmp_path / "backup")
    source.unlink()
    [(path, reason)] = query(store, "select path, reason from ingest_problems")
    assert (path, reason) == (str(piece), f"archive piece is missing; it held {source} from line 3")
    assert spend(store) == BOTH
    (tmp_path / "backup").rename(piece)
    ingest(store, projects)
    assert query(store, "from ingest_problems") == []


def test_a_gap_is_named_and_filled_even_without_the_database(store, source, projects):
    pieces_of(store, "hurt.jsonl")[1].unlink()
    (store / "costreplay.duckdb").unlink()
    assert f"lacks part of {source}, from line 3" in replay(store)
    ingest(store, projects)
    assert spend(store) == BOTH
    assert replay(store) == ""


def test_the_archive_alone_is_enough(store, source, tmp_path):
    shutil.copytree(store / "archive", tmp_path / "restored" / "archive")
    assert spend(tmp_path / "restored") == BOTH


def test_a_newer_format_is_refused_untouched(store, source):
    (store / "format.json").write_text(json.dumps({"format": 2}))
    before = {path: path.read_bytes() for path in store.rglob("*") if path.is_file()}
    assert "upgrade" in costreplay("replay", status=1).stderr
    assert {path: path.read_bytes() for path in store.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("names", [["staging/notes"], ["archive/notes", "staging/notes"], ["format.json"], ["a.txt"]])
def test_someone_elses_folder_is_left_alone(tmp_path, names):
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    tmp_path.chmod(0o755)
    before = sorted(tmp_path.rglob("*")), tmp_path.stat().st_mode
    with pytest.raises(CostreplayError, match="not a store"):
        spend(tmp_path)
    assert (sorted(tmp_path.rglob("*")), tmp_path.stat().st_mode) == before


def test_a_file_is_not_a_store(tmp_path):
    (tmp_path / "file").write_text("mine")
    assert "is a file" in costreplay("ingest", "--store", tmp_path / "file", status=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_line_over_the_limit_is_refused_by_name_in_bounded_memory(store, projects):
    transcript = Transcript().prompt("Hi").reply().reply()
    path = transcript.save(projects)
    *before, after = transcript.text().encode().splitlines(keepends=True)
    with path.open("wb") as file:
        file.writelines(before)
        file.seek(600 * 1024**2, 1)
        file.write(b"\n" + b'{"a":' * 1_000_000 + b"\n" + after)
    prelude = """
import atexit, costreplay.cli.ingest as command
command.describe_store = lambda writer: None
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
"""
    status, errors = run(prelude, "ingest")
    assert status == 0
    assert int(errors.partition("VmHWM:")[2].split()[0]) < 400 * 1024
    assert query(store, "select path, line, left(reason, 32) from ingest_problems order by line") == [
        (str(path), 3, "longer than the limit of 256 MiB"),
        (str(path), 4, "nested too deeply to be a record"),
    ]
    assert spend(store) == {"s1": (2, 200)}


def test_a_huge_prompt_does_not_shut_the_store(store, projects):
    ingest(store, Transcript().prompt("x" * 40_000_000).reply().save(projects))
    assert query(store, "select length(prompt), requests from turns") == [(65536, 1)]


def test_a_fault_in_a_reader_costs_one_piece_until_it_is_mended(store, projects, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(readers, "TranscriptReader", lambda *_: 1 / 0)
        ingest(store, Transcript().prompt("Hi").reply().save(projects))
    assert "ZeroDivisionError" in query(store, "select reason from ingest_problems")[0][0]
    replay(store)
    assert spend(store) == {"s1": (1, 100)}

"""Old pieces are checked a few at a time, and healed while their sources last."""

import os
import random
import time

import pytest
from builders import Transcript, costreplay, ingest, query
from hazards import pieces_of, spend

from costreplay.store.archive.checking import check_some
from costreplay.store.archive.pieces import FEWEST_PACKED, Archive

pytestmark = pytest.mark.slow


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 0xFF
    path.write_bytes(content)


@pytest.mark.parametrize(("sessions", "position"), [(1, -20), (1, 20), (FEWEST_PACKED, -20), (FEWEST_PACKED, 10)])
def test_the_next_daily_heals_a_damaged_piece(store, projects, sessions, position):
    paths = [Transcript(f"s{number}").prompt("Go").reply().save(projects) for number in range(sessions)]
    costreplay("daily")
    flip(next((store / "archive").iterdir()), position)
    assert "written anew from its source" in costreplay("daily").stderr
    for path in paths:
        path.unlink()
    assert costreplay("replay").stderr == ""
    assert len(spend(store)) == sessions


def test_rot_that_leaves_no_trace_is_reached_in_turn_and_within_a_week(store, projects, monkeypatch):
    noise = random.Random(1)
    for number in range(40):
        Transcript(f"s{number}").prompt(noise.randbytes(50_000).hex()).reply().save(projects)
    ingest(store, projects)
    everything, bookmark = set(Archive(store / "archive").piece_ids()), store / "checked"

    def check(days_later):
        # In the future, so that no file has changed since.
        saved_at = time.time_ns() / 1e9 + 10
        os.utime(bookmark, (saved_at, saved_at))
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: saved_at + days_later * 86400)
            checked = check_some(store / "archive", bookmark)
        bookmark.write_text(checked.bookmark)
        return checked.whole

    rounds = [check(0) for _ in range(9)]
    assert all(0 < len(pieces) < 10 for pieces in rounds)
    assert set().union(*rounds) == everything
    assert set().union(*(check(1) for _ in range(8))) == everything
    assert check(7) == everything


def test_forget_refuses_while_only_the_database_has_other_history(store, projects):
    old = Transcript("old").prompt("Go").reply().save(projects)
    ingest(store, old, Transcript("secret").prompt("Go").reply().save(projects))
    [piece] = pieces_of(store, "old.jsonl")
    backup = piece.read_bytes()
    flip(piece, -20)
    old.unlink()
    forget = ("forget", "--session", "secret", "--yes")
    assert "other history would go too" in costreplay(*forget, status=1).stderr
    assert set(spend(store)) == {"old", "secret"}
    assert "≥" in costreplay("replay").stdout.replace("at least", "≥")
    assert "before-replay" in costreplay(*forget, status=1).stderr
    piece.write_bytes(backup)
    next(store.glob("*before-replay*")).unlink()
    costreplay(*forget)
    assert set(spend(store)) == {"old"}


def test_a_flood_of_junk_lines_is_listed_in_part_and_hides_no_record(store, projects):
    session = Transcript().prompt("Go").reply().reply()
    *first, last = session.text().splitlines(keepends=True)
    session.save(projects).write_text("".join([*first, "x\n" * 200_000, last]))
    assert "10,001 problems" in costreplay("ingest").stderr
    assert spend(store) == {"s1": (2, 200)}


@pytest.mark.parametrize("mishap", ["damaged", "missing", "replayed"])
def test_a_backup_restores_a_lost_piece_and_a_bundle_without_it_says_so(store, projects, tmp_path, mishap):
    paths = [Transcript(name).prompt("Go").reply().save(projects) for name in ("lost", "kept")]
    costreplay("export", tmp_path / "backup", "--with-text")
    paths[0].unlink()
    [piece] = pieces_of(store, "lost.jsonl")
    piece.unlink() if mishap == "missing" else flip(piece, -20)
    if mishap == "replayed":
        costreplay("replay")
    else:
        costreplay("export", tmp_path / "short")
        assert "at least" in costreplay("merge", tmp_path / "short", "--store", tmp_path / "team").stdout
    assert "at least" not in costreplay("merge", tmp_path / "backup").stdout
    assert query(store, "select session_id, label from sessions order by 1") == [("kept", None), ("lost", None)]
    assert query(store, "from ingest_problems") == []

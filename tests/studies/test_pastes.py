"""Pasted `/cost` screens: correcting, repeating, forgetting and sharing them, and joining them to a study's runs."""

import csv
import json
import shutil

import msgspec
import pytest
from builders import Transcript, costreplay, ingest, query
from study_builders import SESSIONS, TABLE, faults, results, write_sessions, write_table

from costreplay.models.errors import InputError
from costreplay.store.archive.texts import archive_text, piece_of
from costreplay.store.location import store_folder
from costreplay.store.opening import open_writer
from costreplay.store.paste_runs import Labels
from costreplay.store.pastes import read_paste, record_paste

pytestmark = pytest.mark.slow

RECORDED = '[[sources]]\nkind = "snapshots"\n'
DELTAS = "select reported_usd, delta_usd from snapshots where moment = 'after' order by all"


def screen(usd):
    return f"Total cost: ${usd:.2f}\nTotal duration (API): {usd * 10:.0f}s\nTotal duration (wall): {usd * 100:.0f}s\n"


def paste(task, moment, usd, *, arm="a", session=None, rep=None):
    content = usd if isinstance(usd, bytes) else screen(usd).encode()
    with open_writer(store_folder()) as writer:
        return record_paste(writer, read_paste(content, "it"), Labels(session, arm, task, moment, rep))


def paste_as_released(task, moment, usd):
    """With neither a repetition nor a place in its tags."""
    content, tags = screen(usd).encode(), {"arm": "a", "task": task, "moment": moment}
    with open_writer(store_folder()) as writer:
        piece = piece_of(f"paste:{task}{moment}{usd}", "cost-text", content)
        archive_text(writer.folder, msgspec.structs.replace(piece, tags=tags), content)


def paste_three_tasks(second=3, **labels):
    paste("T1", "before", 0, **labels)
    for task, usd in (("T1", 1), ("T2", second), ("T3", 7)):
        paste(task, "after", usd, **labels)


def reported(folder, manifest=RECORDED):
    return [(run["task"], run["rep"], run["reported_usd"]) for run in results(folder, manifest)["runs"]]


def listed(*flags):
    return json.loads(costreplay("snapshots", "--json", *flags).stdout)


def id_of(usd):
    return next(row["snapshot_id"][:6] for row in listed("--all") if row["reported_usd"] == usd)


RIGHT = [("T1", 1, 1), ("T2", 1, 2), ("T3", 1, 4)]


def test_a_paste_says_what_its_task_cost_and_what_it_replaced():
    paste_three_tasks(second=7)
    labels = ("snapshot", "--arm", "A", "--task", "t2", "--after")
    said = " ".join(costreplay(*labels, stdin=screen(3)).stdout.split())
    assert "the $7.00 from after a T2" in said
    assert "a T2 cost $2.00, from the end of T1. a T3 cost $4.00" in said
    (data,) = json.loads(costreplay(*labels, "--json", stdin=screen(4)).stdout)
    assert (data["task"], data["task_usd"], data["replaced"]["reported_usd"]) == ("T2", 3, 3)
    rows = csv.DictReader(costreplay("snapshots", "--csv").stdout.splitlines())
    assert [(row["task"], row["task_usd"]) for row in rows] == [("T1", ""), ("T1", "1.0"), ("T2", "3.0"), ("T3", "3.0")]
    assert costreplay("snapshots", "--all").stdout.count("replaced") == 2


def test_one_screen_that_ends_two_tasks_blocks_until_it_is_corrected(tmp_path):
    paste_three_tasks(second=7)
    (finding,) = (f for f in results(tmp_path, RECORDED)["findings"] if f["check"] == "same-screen")
    assert (finding["severity"], finding["count"]) == ("blocking", 2)
    paste("T2", "after", 3)
    assert faults(results(tmp_path, RECORDED)) == []
    assert reported(tmp_path) == RIGHT


@pytest.mark.parametrize("form", ["--redact", "--with-text"])
def test_going_back_to_an_earlier_screen_holds_everywhere(form, tmp_path, store, projects):
    ingest(store, Transcript().prompt("Go").reply(output=100_000).save(projects))
    paste_three_tasks(session="s1")
    assert paste("T2", "after", 9).replaced.screen.reported_usd == 3
    costreplay("export", tmp_path / "early", "--with-text", "--label", "early")
    assert paste("T2", "after", 3).replaced.screen.reported_usd == 9
    assert not paste("T2", "after", 3).is_new
    costreplay("replay")
    costreplay("export", tmp_path / "out", form)
    costreplay("merge", tmp_path / "out", "--store", tmp_path / "team")
    for folder in (store, tmp_path / "team"):
        assert query(folder, DELTAS) == [(1, 1), (3, 2), (7, 4)]
        assert query(folder, "select reported_usd from reconciliations") == [(7,)]
    assert reported(tmp_path) == RIGHT
    costreplay("merge", tmp_path / "early", "--store", tmp_path / "team")
    assert query(tmp_path / "team", "select count(*) from snapshots where reported_usd = 9") == [(0,)]


def test_two_peoples_pastes_do_not_replace_each_other_and_a_backup_can_be_corrected(tmp_path, store):
    for name, second in (("ann", 5), ("bob", 6)):
        paste_three_tasks(second)
        costreplay("export", tmp_path / name, "--with-text", "--label", name)
        shutil.rmtree(store)
    costreplay("merge", tmp_path / "ann")
    paste("T2", "after", 3)
    assert reported(tmp_path) == RIGHT
    costreplay("merge", tmp_path / "bob")
    assert [usd for *_, usd in reported(tmp_path)] == [1, 1, 2, 5, 4, 1]


def test_repeats_are_told_apart_by_session_or_number(tmp_path):
    for labels, usd in (({"session": "s1"}, 1), ({"session": "s2"}, 2), ({"rep": 5}, 3)):
        paste("T1", "before", 0, **labels)
        paste("T1", "after", usd, **labels)
    paste("T1", "after", 4, session="s1")
    assert reported(tmp_path) == [("T1", 1, 4), ("T1", 2, 2), ("T1", 5, 3)]
    with pytest.raises(InputError, match="--rep or --session"):
        paste("T1", "after", 6)
    assert "needs --task" in costreplay("snapshot", "--rep", "2", stdin=screen(1), status=2).stderr


def test_a_forgotten_paste_stays_out_and_can_be_pasted_again(tmp_path, store):
    paste_three_tasks()
    costreplay("export", tmp_path / "out", "--with-text")
    name = id_of(3)
    assert "$3.00" in costreplay("forget", "--snapshot", name, stdin="n\n", status=1).stdout
    for wrong in ([name[:3]], ["nothing"], [name, "--until", "2030-01-01"]):
        costreplay("forget", "--yes", "--snapshot", *wrong, status=2)
    assert reported(tmp_path) == RIGHT
    costreplay("forget", "--snapshot", name, stdin="y\n")
    assert len(list((store / "archive").iterdir())) == 3
    costreplay("merge", tmp_path / "out")
    costreplay("export", tmp_path / "out", "--with-text")
    assert [row["reported_usd"] for row in listed("--all")] == [0, 1, 7]
    assert paste("T2", "after", 3).is_new
    assert (reported(tmp_path), query(store, DELTAS)) == (RIGHT, [(1, 1), (3, 2), (7, 4)])


def test_late_pastes_go_where_their_figures_and_numbers_fit(tmp_path):
    for task, usd in (("T2", 3), ("T4", 0.5), ("T1", 1), ("T3", 7)):
        paste(task, "after", usd)
    paste("T1", "before", 0)
    assert reported(tmp_path) == [*RIGHT, ("T4", 1, 0.5)]


def test_forgetting_either_side_of_a_correction_keeps_the_order(tmp_path):
    paste_three_tasks(second=9)
    paste("T2", "after", 3)
    paste("T2", "after", 5)
    assert "counts again" in costreplay("forget", "--snapshot", id_of(9), "--snapshot", id_of(5), "--yes").stdout
    assert reported(tmp_path) == RIGHT


def test_pastes_of_an_earlier_release_keep_their_repetitions(tmp_path):
    for moment, usd in (("before", 1), ("after", 9), ("after", 2), ("before", 3), ("after", 6)):
        paste_as_released("T1", moment, usd)
    assert reported(tmp_path) == [("T1", 1, 1), ("T1", 2, 3)]
    paste("T1", "after", 7, rep=2)
    costreplay("forget", "--snapshot", id_of(3), "--yes")
    paste("T1", "before", 4, rep=2)
    assert reported(tmp_path) == [("T1", 1, 1), ("T1", 2, 3)]
    assert [row["reported_usd"] for row in listed()] == [1, 2, 4, 7]


@pytest.mark.parametrize("is_first", [True, False])
def test_pastes_join_a_tables_runs(is_first, tmp_path):
    write_table(tmp_path, [{"arm": "base", "task": task, "cost_usd": usd} for task, usd in (("T1", 1.1), ("T2", 2.1))])
    paste_three_tasks(arm="Base")
    runs = results(tmp_path, RECORDED + TABLE.partition("\n")[2] if is_first else TABLE + RECORDED)["runs"]
    assert [(run["cost_usd"], run["reported_usd"]) for run in runs] == [(1.1, 1), (2.1, 2), (None, 4)]


def test_a_paste_joins_the_repetition_of_its_session(tmp_path):
    write_sessions(tmp_path)
    Transcript("again", branch="base").wait(99_999).prompt("Do task T1.").reply().save(tmp_path / "projects")
    paste("T1", "before", 0, arm="base", session="again")
    paste("T1", "after", 2, arm="base", session="again")
    runs = reported(tmp_path, SESSIONS + RECORDED)
    assert (len(runs), runs[:2]) == (17, [("T1", 1, None), ("T1", 2, 2)])


def test_search_bench_from_one_screen_between_tasks(shared_data, tmp_path):
    folder = shutil.copytree(
        shared_data / "studies" / "search-bench", tmp_path / "bench", copy_function=shutil.copyfile
    )
    from_all = reported(folder / "snapshots-only.toml", None)
    assert [usd for *_, usd in from_all[:8]] == [0.2229, 0.1218, 0.135, 0.1603, 0.19, 0.02, 0.2, 0.1133]
    for path in folder.glob("snapshots/*/T[2-8]-before.txt"):
        path.parent.chmod(0o700)
        path.unlink()
    assert reported(folder / "snapshots-only.toml", None) == from_all

    screens = {path.stem: path.read_bytes() for path in folder.glob("snapshots/baseline/*")}
    paste("T1", "before", screens["T1-before"], arm="baseline")
    for task, name in [*((f"T{n}", f"T{3 if n == 2 else n}") for n in range(1, 9)), ("T2", "T2")]:
        paste(task, "after", screens[f"{name}-after"], arm="baseline")
    assert reported(tmp_path) == from_all[:8]
    folder.chmod(0o700)
    manifest = (folder / "study.toml").read_text().replace("\nsnapshots =", "\n#")
    runs = results(folder, manifest.replace("[[sources]]", RECORDED + "[[sources]]"))["runs"]
    assert len(runs) == 25
    assert [run["reported_usd"] for run in runs[:8]] == [usd for *_, usd in from_all[:8]]
    assert all(run["cost_usd"] == pytest.approx(run["reported_usd"], abs=0.02) for run in runs[:8])

"""`costreplay snapshot`."""

import json

import pytest
from builders import Transcript, all_views, costreplay, ingest, query

pytestmark = pytest.mark.slow


def screen(cost, wall="1m 3s"):
    return (
        f"Total cost: ${cost}\nTotal duration (API): 7s\nTotal duration (wall): {wall}\nUsage by model:\n"
        f"  claude-sonnet-4-6: 3 input, 31 output, 10.6k cache read, 0 cache write (${cost})\n"
    )


def test_json_lists_each_screen():
    first, second = json.loads(costreplay("snapshot", "--json", stdin=screen("0.0061") + screen("1.50", "2m")).stdout)
    tokens = {"input_tokens": 3, "output_tokens": 31, "cache_read_tokens": 10600, "cache_write_tokens": 0}
    model = {"model": "claude-sonnet-4-6", **tokens, "reported_usd": 0.0061}
    assert first == {"reported_usd": 0.0061, "precision_usd": 0.00005, "models": [model]}
    assert (second["reported_usd"], second["precision_usd"]) == (1.5, 0.005)


def test_the_same_paste_counts_once(tmp_path, store):
    file = tmp_path / "cost.txt"
    file.write_text(screen("1.50"))
    assert "Recorded 1 snapshot: $1.50" in costreplay("snapshot", file).stdout
    assert "already" in costreplay("snapshot", "-", stdin=f"\n{screen('1.50')}\n").stdout
    ingest(store, file)
    assert query(store, "select count(*) from snapshots") == [(1,)]


def test_labels_give_a_tasks_cost_in_either_order_and_survive_replay(store):
    labels = ("--session", "s1", "--arm", "a", "--task")
    costreplay("snapshot", *labels, "T1", "--after", stdin=screen("2.25", "5m"))
    costreplay("snapshot", *labels, "T1", "--before", stdin=screen("1.50"))
    costreplay("snapshot", *labels, "T2", "--before", stdin=screen("2.25", "5m"))
    rows = query(store, "select task, moment, delta_usd, delta_precision_usd from snapshots order by all")
    assert rows == [("T1", "after", 0.75, 0.01), ("T1", "before", 1.5, 0.005), ("T2", "before", 0, 0.01)]
    before = all_views(store)
    costreplay("replay")
    assert all_views(store) == before


def test_text_with_no_figures_names_the_status_line(store):
    done = costreplay("snapshot", stdin="With your Claude Max subscription, no need to monitor cost", status=1)
    assert "costreplay statusline" in done.stderr
    assert not store.exists()


def test_wrong_usage(tmp_path, projects):
    assert "not both" in costreplay("snapshot", "--before", "--after", stdin="", status=2).stderr
    assert "missing.txt" in costreplay("snapshot", tmp_path / "missing.txt", status=2).stderr
    for path in (tmp_path, Transcript().prompt("Hello").save(projects)):
        assert "costreplay ingest" in costreplay("snapshot", path, status=2).stderr


def test_the_start_of_an_id_names_a_session_that_the_store_has(projects, store):
    for session in ("abcd1111-0", "abcd2222-0"):
        ingest(store, Transcript(session).prompt("Go").reply(output=100_000).save(projects))
    assert "2 sessions start" in costreplay("snapshot", "--session", "abcd", stdin=screen("1.50"), status=2).stderr
    assert not costreplay("snapshot", "--session", "abcd1111", stdin=screen("1.50")).stderr
    assert query(store, "select session_id, round(gap_usd, 2) from reconciliations") == [("abcd1111-0", 0)]
    assert "no session 'ffff'" in costreplay("snapshot", "--session", "ffff", stdin=screen("2.00")).stderr

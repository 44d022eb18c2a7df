"""Deltas and explanations on sessions whose dollars are worked out by hand."""

import json

import pytest
from builders import MODEL, START, Transcript, ingest, query

pytestmark = pytest.mark.slow

GAPS = "select gap_usd, explanation, unexplained_usd from reconciliations order by session_id"


def asked(session=None, **counts):
    """One request of $0.30, unless `counts` differ."""
    return (session or Transcript()).prompt("Go").reply(**({"fresh": 50_000, "output": 10_000} | counts))


def save_state(session, total, fresh=50_000, output=10_000, *, write=0, model_usd=None, seconds=None, started=START):
    usage = {"inputTokens": fresh, "outputTokens": output, "cacheCreationInputTokens": write}
    state = {"type": "cost-state", "sessionId": session.session, "totalCostUSD": total}
    clock = {"startTime": int(started.timestamp() * 1000)}
    clock["totalDuration"] = int(1000 * (seconds or (session.now - started).total_seconds()))
    session.records.append(state | clock | {"modelUsage": {MODEL: usage | {"costUSD": model_usd or total}}})
    return session


def save_statuses(projects, readings, version="2.1.358"):
    """Each reading is (session, seconds after the start, total, seconds on the client's clock)."""
    lines = [
        {
            "tap_time": START.timestamp() + at,
            "session_id": session,
            "version": version,
            "cost": {"total_cost_usd": total, "total_duration_ms": clock * 1000, "total_api_duration_ms": total * 100},
        }
        for session, at, total, clock in readings
    ]
    projects.mkdir(parents=True, exist_ok=True)
    (projects / "status.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def gaps(store, projects, *sessions):
    for session in sessions:
        session.save(projects)
    ingest(store, projects)
    return query(store, GAPS)


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ({"total": 0.3}, (0, "agrees", 0)),
        ({"total": 0.33, "fresh": 60_000}, (0.03, "omitted-requests", 0)),
        ({"total": 5.3}, (5, "unexplained", 5)),
        ({"total": 5.3, "model_usd": 0.3}, (5, "unexplained", 5)),
        ({"total": 5.33, "fresh": 60_000}, (5.03, "unexplained, omitted-requests", 5)),
        ({"total": 0.27, "fresh": 40_000}, (-0.03, "unexplained", -0.03)),
        ({"total": 0.45, "output": 20_000}, (0.15, "unexplained", 0.15)),
        # The same tokens at Opus's $5 and $25.
        ({"total": 0.5}, (0.2, "different-rates", 0)),
    ],
)
def test_an_explanation_needs_evidence(state, expected, store, projects):
    assert gaps(store, projects, save_state(asked(), **state)) == [expected]


def test_placeholder_output(store, projects):
    session = save_state(asked(output=0, stop_reason=None), 0.3)
    assert gaps(store, projects, session) == [(0.15, "placeholder-output", 0)]


def test_one_hour_writes_at_the_five_minute_rate(store, projects):
    session = save_state(asked(Transcript(version="2.1.200"), write_1h=100_000), 0.675, write=100_000)
    assert gaps(store, projects, session) == [(-0.225, "one-hour-write-pricing", 0)]


def test_requests_after_the_last_snapshot(store, projects):
    assert gaps(store, projects, asked(save_state(asked(), 0.3))) == [(-0.3, "later-requests", 0)]


def test_a_client_killed_between_two_that_saved(store, projects):
    session = asked(asked(save_state(asked(), 0.3, seconds=3).wait(100)).wait(100))
    save_state(session, 0.6, 100_000, 20_000, seconds=6)
    assert gaps(store, projects, session) == [(-0.3, "killed-client", 0)]


def test_a_fork_does_not_pay_for_its_parent(store, projects):
    parent = asked()
    fork = Transcript("s2").wait(50).line("queue-operation")
    fork.records += [record | {"sessionId": "s2"} for record in parent.records]
    save_state(asked(save_state(parent, 0.3).wait(10)), 0.6, 100_000, 20_000)
    save_state(asked(asked(fork)), 0.9, 150_000, 30_000)
    assert gaps(store, projects, parent, fork) == [(0, "agrees", 0)] * 2
    assert query(store, "select reported_usd from reconciliations") == [(0.6,)] * 2


@pytest.mark.parametrize(
    ("total", "has_title", "expected"),
    [(0.31, True, "omitted-requests"), (0.31, False, "unexplained"), (5.3, True, "unexplained")],
)
def test_without_tokens_a_trace_explains_only_what_it_could_cost(total, has_title, expected, store, projects):
    session = asked().line("ai-title", aiTitle="Shop") if has_title else asked()
    save_statuses(projects, [("s1", 10, total, 10)])
    assert gaps(store, projects, session)[0][1] == expected


@pytest.mark.parametrize(
    ("readings", "deltas"),
    [
        ([(2, 60), (0, 1), (3, 30)], [(2, False), (0, True), (3, False)]),
        ([(2, 60), (3, 30)], [(2, False), (3, True)]),
        ([(1, 30), (2, 60), (1, 40), (4, 200)], [(1, False), (1, False), (0, True), (3, False)]),
    ],
    ids=["reset", "reset-seen-only-on-the-clock", "killed-and-restored"],
)
def test_restarts(readings, deltas, store, projects):
    save_statuses(projects, [("s1", 100 * (n + 1), *reading) for n, reading in enumerate(readings)])
    assert gaps(store, projects) == [(None, "no-transcript", 0)]
    assert query(store, "select delta_usd, is_lower_bound from snapshots order by line") == deltas
    assert query(store, "select reported_usd from reconciliations") == [(sum(delta for delta, _ in deltas),)]


def test_an_old_client_keeps_its_total_at_clear(store, projects):
    save_statuses(projects, [("s1", 10, 2, 10), ("s2", 20, 2, 20), ("s2", 30, 2.5, 30)], "2.1.133")
    ingest(store, projects)
    assert query(store, "select reported_usd from reconciliations order by session_id") == [(2,), (0.5,)]


def test_a_total_that_may_be_inherited_has_no_delta(store, projects):
    session = asked(Transcript(version="2.0.77").prompt("<command-name>/clear</command-name>"))
    session.prompt("<local-command-stdout>Total cost: $7.30\nTotal duration (wall): 9m</local-command-stdout>")
    assert gaps(store, projects, session) == [(7, "inherited-total, unexplained", 7)]
    assert query(store, "select delta_usd from snapshots") == [(None,)]


def test_rounding(store, projects):
    session = asked(fresh=201_000 // 2, output=20_000)
    session.prompt("<local-command-stdout>Total cost: $0.60</local-command-stdout>")
    assert gaps(store, projects, session) == [(-0.0015, "rounding", 0)]

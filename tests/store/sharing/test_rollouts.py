"""Export, merge and forget, on Codex's rollouts."""

from datetime import datetime

import pytest
from builders import ingest, query
from hazards import everything_in
from rollouts import Rollout, family

from costreplay.models.filters import Selection
from costreplay.store.archive import cutting
from costreplay.store.opening import open_writer
from costreplay.store.sharing.export import export
from costreplay.store.sharing.forget import forget, plan_forgetting
from costreplay.store.sharing.merge import merge

pytestmark = pytest.mark.slow

FIGURES = """select session_id, agent_id, requests.client, model, cost_usd, bucket from requests
    left join (select request_id, bucket from tool_calls) using (request_id) order by all"""


@pytest.fixture(params=[4_000_000, 700], ids=["whole", "in pieces"], autouse=True)
def piece_bytes(request, monkeypatch):
    monkeypatch.setattr(cutting, "PIECE_BYTES", request.param)


def forget_now(store, *sessions, **selection):
    with open_writer(store) as writer:
        forget(writer, plan_forgetting(writer, list(sessions), Selection(**selection)))


def test_bundles_keep_the_figures_and_only_one_keeps_the_text(store, tmp_path):
    ingest(store, *(thread.save(tmp_path / "sessions") for thread in family()))
    expected = query(store, FIGURES)
    for form in ("redacted", "with-text"):
        with open_writer(store) as writer:
            bundle = export(writer, tmp_path / form, "ann", form).bundle
        with open_writer(team := tmp_path / f"team-{form}") as writer:
            merge(writer, [bundle])
        assert query(team, FIGURES) == expected
        held = everything_in(team)
        assert [word in held for word in (b"SECRET", b"/work/shop")] == [form == "with-text"] * 2


def test_a_forgotten_session_goes_with_its_subagent_and_from_its_forks(store, tmp_path):
    parent, _, fork, last = threads = family()
    paths = [thread.save(tmp_path / "sessions") for thread in threads]
    ingest(store, *paths)
    forget_now(store, parent.id)
    ingest(store, *paths, parent.save(tmp_path / "archived_sessions"))
    left = query(store, "select session_id, model, input_tokens from requests order by 3")
    assert left == [(fork.id, "gpt-5.4", 3000), (last.id, "gpt-5.4", 4000)]
    assert query(store, "select prompt from turns order by started_at") == [("Go on",), ("And on",)]
    assert b"SECRET" not in everything_in(store)


def test_forgetting_the_start_of_a_session_keeps_the_rest_as_it_was(store, tmp_path):
    thread = Rollout(base_instructions="OLDSECRET").tier("priority").prompt("OLDSECRET").shell("cat OLDSECRET")
    ingest(store, thread.wait(86_400).prompt("New").reply(fresh=2000, output=0).save(tmp_path))
    forget_now(store, until=datetime.fromisoformat("2026-06-02"))
    assert query(store, "select session_id, git_branch, cost_usd from requests") == [(thread.id, "main", 0.01)]
    assert query(store, "select project from sessions") == [("/work/shop",)]
    assert b"OLDSECRET" not in everything_in(store)


def test_a_later_fork_does_not_bring_back_a_forgotten_session(store, tmp_path):
    parent = Rollout(branch="SECRET-branch").prompt("SECRET one").reply()
    ingest(store, parent.save(tmp_path / "sessions"))
    forget_now(store, parent.id)
    fork = parent.prompt("SECRET two").reply("SECRET three").fork().prompt("Go on").reply(fresh=3000)
    ingest(store, parent.save(tmp_path / "sessions"), fork.save(tmp_path / "sessions"))
    assert query(store, "select session_id, input_tokens from requests") == [(fork.id, 3000)]
    assert query(store, "select prompt from turns") == [("Go on",)]
    assert b"SECRET" not in everything_in(store)

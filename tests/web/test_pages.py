"""The explorer's pages, as a browser with no scripts gets them."""

import json
import re
import socket
from datetime import timedelta
from pathlib import Path

import pytest
from builders import START, Transcript, costreplay
from explorer import exploring, serving

import costreplay as package
from costreplay.store.opening import open_writer

pytestmark = pytest.mark.slow

KEY = "ghp_" + "R8nT2kQ9xLm4Vb7Zc1Yd6Wf3Hs5Jg0PaEuKo"
PAGES = ("", "sessions", "tools", "calls", "cache", "misses", "savings", "search", "studies")


@pytest.fixture
def two_days(projects):
    """At $15 for a million tokens of output, they cost $3.00 and $1.50, and a cent of cache for the first."""
    shop = Transcript("shop-1").prompt(f"Deploy with {KEY} please")
    shop.use("Bash", "make deploy", f"token={KEY}\nuploaded", output=100_000, write=0)
    shop.reply("It is live.", output=100_000).save(projects)
    blog = Transcript("blog-1", start=START + timedelta(days=1), cwd="/work/blog", branch="draft")
    blog.prompt("Write a post").reply("Written.", output=100_000).save(projects)


def contents(folder):
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.rglob("*") if path.is_file()}


def test_only_the_holder_of_the_token_gets_in(two_days):
    with exploring() as ui:
        for page in (*PAGES, "session", "report", "version", "missing"):
            for refused in (ui.follow(f"/{page}"), ui.get(page, token="é" + ui.token)):
                assert (refused.status, ui.token in refused.html) == (403, False)
        for host in ("example.com", f"example.com:{ui.port}", f"localhost.example.com:{ui.port}", "127.0.0.1:1"):
            assert ui.follow(ui.path(), Host=host).status == 403
        assert ui.follow(ui.path(), "POST").status == 405
        answer = ui.follow(ui.path(), Host=f"localhost:{ui.port}")
        assert answer.status == 200
        assert re.match(r"default-src 'none'; script-src 'sha256-[^ ]+'; ", answer.headers["content-security-policy"])
        assert (answer.headers["referrer-policy"], answer.headers["cache-control"]) == ("no-referrer", "no-store")
        assert "set-cookie" not in answer.headers


def test_the_browser_is_started_with_an_address_that_works_once(tmp_path, monkeypatch):
    script, opened = tmp_path / "browser", tmp_path / "opened"
    script.write_text(f'#!/bin/sh\necho "$1" > "{opened}.part" && mv "{opened}.part" "{opened}"\n')
    script.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(script))
    with serving("ui", opens=True) as ui:
        ui.when(lambda _answer: opened.exists())
        link = opened.read_text().strip().removeprefix(f"http://127.0.0.1:{ui.port}")
        assert ui.token not in link
        assert ui.follow(link).headers["location"] == ui.address
        assert ui.follow(link).status == 403


def test_every_link_opens_and_none_changes_the_store_or_shows_a_secret(two_days, store):
    with exploring() as ui:
        before, seen = contents(store), set()
        waiting = [ui.path(), ui.path("search", q=KEY, output=1)]
        for _depth in range(3):
            links = {link for link in waiting if link not in seen and not link.startswith("/report")}
            seen, waiting = seen | links, []
            for link in links:
                answer = ui.follow(link)
                assert answer.status == 200, (link, answer.text)
                assert KEY not in answer.text
                assert f'id="{link.partition("#")[2]}"' in answer.html or "#" not in link
                waiting += answer.links if "q=" not in link and "since=" not in link else []
        assert {link.partition("?")[0] for link in seen} == {f"/{page}" for page in (*PAGES, "session")} - {"/misses"}
        assert contents(store) == before


def test_filters_choose_the_figures_and_go_along_to_other_pages(two_days):
    with exploring() as ui:
        assert "2 sessions from 1 Jun 2026 to 2 Jun 2026 cost $4.50" in ui.get().text
        assert "The most expensive day was 1 Jun 2026 ($3.00)" in ui.get().text
        for chosen in ({"since": "2026-06-02"}, {"project": "blog"}, {"branch": "dr*", "until": "", "model": "sonnet"}):
            answer = ui.get(**chosen)
            assert "1 session on 2 Jun 2026 cost $1.50" in answer.text
            sessions = ui.follow(next(link for link in answer.links if link.startswith("/sessions"))).text
            assert ("Write a post" in sessions, "Deploy" in sessions) == (True, False)
        assert "No requests match these filters" in ui.get(model="opus").text


def test_sessions_are_sorted_and_come_in_parts(projects):
    for number in range(1, 53):
        talk = Transcript(f"s{number}", start=START - timedelta(hours=number))
        talk.prompt(f"Job {number:02}").reply(output=1000 * number).save(projects)
    with exploring() as ui:

        def jobs(**query):
            return [int(number) for number in re.findall(r"Job (\d+)", ui.get("sessions", **query).text)]

        assert (jobs(), jobs(part=2)) == (list(range(52, 2, -1)), [2, 1])
        assert jobs(sort="time") == jobs(sort="title") == jobs(reverse=1) == list(range(1, 51))
        assert "52 sessions cost $20.67" in ui.get("sessions").text


def test_a_conversation_has_its_texts_and_dollars_with_subagents_inside(projects):
    main = Transcript().prompt("Find the bug")
    main.reply("I will ask.", calls=[("spawn", "Task", {"description": "Look around"})], output=10_000, write=40_000)
    helper = (
        Transcript(agent="a1", start=main.now).prompt("Look").use("Grep", {"pattern": "TODO"}, "cart.py:7", write=0)
    )
    helper.wait(30).reply("It is in cart.py.", output=20_000).save(projects)
    main.wait(60).result("spawn", "cart.py", toolUseResult={"agentId": "a1"}).warm_reply("Found.", write=0)
    main.wait(3600).prompt("Fix it").reply("Mended.\nAll of it.", output=0, write=40_000).save(projects)
    with exploring() as ui:
        answer = ui.get("session", id="s1")
    in_order = [
        "Prompt 1", "Find the bug", "$0.30", "I will ask.", "Task Look around", "Subagent", "Grep TODO",
        "pattern: TODO", "cart.py:7", "$0.30 It is in cart.py.", "Found.", "Prompt 2", "Fix it", "Pause of",
        "Cache miss (expired in a pause): $0.14 to rebuild", "$0.15 Mended. All of it.",
    ]  # fmt: skip
    assert re.search(".*".join(map(re.escape, in_order)), answer.text.partition("What was said?")[2]), answer.text
    inside = re.search(r'(?s)<strong>Subagent.*id="subagent-(.*)</details>', answer.html)[1]
    assert ("It is in cart.py." in inside, "Found." in inside) == (True, False)


def test_a_long_session_comes_in_parts_and_a_long_result_on_request(projects):
    talk = Transcript().prompt("Go")
    for number in range(130):
        talk.use("Bash", f"step {number:03}", "line\n" * 2000 + "THE END" if number == 100 else "ok")
    talk.save(projects)
    with exploring() as ui:
        parts = [ui.get("session", id="s1", part=part).text.partition("What was said?")[2] for part in (1, 2, 3)]
        assert [int(step) for part in parts for step in re.findall(r"command: step (\d+)", part)] == list(range(130))
        (link,) = (link for link in ui.get("search", q="step 100").links if "#call" in link)
        answer = ui.follow(link.replace("whole=1&", ""))
        assert ("Part 2 of 3" in answer.text, "THE END" in answer.text) == (True, False)
        assert "THE END" in ui.follow(next(link for link in answer.links if "whole=1" in link)).text


def test_savings_are_those_of_whatif(two_days):
    with exploring() as ui:
        # Haiku 4.5 charges $5 for what cost $15.
        assert (
            "would have saved $3.00 (67%): $1.50 in place of $4.50"
            in ui.get("savings", other_model="claude-haiku-4-5").text
        )


def test_a_page_is_saved_as_the_report_of_the_command(two_days, tmp_path):
    with exploring() as ui:
        for query, options in (
            ({"project": "shop"}, ["-p", "shop"]),
            ({"id": "shop", "redact": 1}, ["--session", "shop", "--redact"]),
        ):
            saved = ui.get("report", **query)
            costreplay("report", *options, "-o", tmp_path / "report.html")
            assert saved.html == (tmp_path / "report.html").read_text()
            assert saved.headers["content-disposition"].startswith("attachment")


def test_other_commands_work_meanwhile_and_what_is_forgotten_goes(two_days):
    with exploring() as ui:
        assert "1 match" in ui.get("search", q="it is LIVE").text
        assert json.loads(costreplay("daily", "--json").stdout)["totals"]["totalCost"] == pytest.approx(4.5)
        costreplay("forget", "--project", "shop", "--yes")
        assert "No match" in ui.when(lambda answer: answer.status == 200, "search", q="it is LIVE").text
        assert ui.get("session", id="shop-1").status == 400


def test_a_page_waits_while_a_command_has_the_store(two_days, store):
    with exploring() as ui:
        with open_writer(store) as writer:
            writer.is_empty()
            answer = ui.get()
            assert (answer.status, 'http-equiv="refresh"' in answer.html) == (503, True)
        ui.when(lambda answer: "$4.50" in answer.text)


def test_a_call_with_no_counts_is_shown_and_a_passphrase_is_masked_whole(projects):
    talk = Transcript().prompt("Log in").reply()
    call = {"type": "tool_use", "id": "c1", "name": "mcp__db__login", "input": {"password": "correct horse battery"}}
    talk.line("assistant", message={"id": "m1", "content": [call]}).result("c1", "Welcome").save(projects)
    with exploring() as ui:
        text = ui.get("session", id="s1").text
    assert ("result unknown" in text, "Welcome" in text, "horse" in text) == (True, True, False)


def test_a_study_follows_its_files(tmp_path):
    def write(dear):
        rows = (f"{arm},t{task},{usd * task}" for task in range(1, 7) for arm, usd in (("control", 1), ("new", dear)))
        (tmp_path / "data" / "runs.csv").write_text("\n".join(["arm,task,cost_usd", *rows]))

    (tmp_path / "data").mkdir()
    (tmp_path / "study.toml").write_text('[[sources]]\nkind = "table"\npath = "data/runs.csv"\n')
    write(0.5)
    costreplay("compare", tmp_path / "study.toml")
    with exploring() as ui:
        link = next(link for link in ui.get("studies").links if link.startswith("/study?"))
        assert "50% less" in ui.follow(link).text
        write(0.25)
        assert "75% less" in ui.follow(link).text


def test_codex_sessions_have_their_conversation(shared_data):
    costreplay("ingest", shared_data / "codex-recorded")
    with exploring() as ui:
        assert "$1.69" in ui.get(client="codex").text
        assert "No requests match" in ui.get(client="claude-code").text
        assert all("Not computed for Codex's 14 requests" in ui.get(page).text for page in ("", "cache", "savings"))
        calls = [link for link in ui.get("calls").links if "#call" in link]
        assert calls
        for link in calls:
            call = ui.follow(link).html.partition(f'id="{link.partition("#")[2]}"')[2].partition("</div>")[0]
            assert call.count("<pre>") == (1 if "unanswered" in call else 2), link


def test_an_empty_store_says_what_to_do_and_fills_by_itself(projects):
    with exploring() as ui:
        assert [ui.get(page).status for page in PAGES] == [200] * len(PAGES)
        assert "costreplay ingest PATH" in ui.get().text
        assert "No match" in ui.get("search", q="x", output=1).text
        Transcript().prompt("Hello").reply(output=100_000).save(projects)
        ui.when(lambda answer: "cost $1.50" in answer.text)


def test_a_bad_address_is_explained(two_days):
    with exploring() as ui:
        for page, query, status, words in [
            ("", {"since": "soon"}, 400, "soon"),
            ("", {"since": "2026-06-02", "until": "2026-06-01"}, 400, "is after"),
            ("", {"since": "0001-01-01", "until": "9999-12-31"}, 200, "$4.50"),
            ("", {"project": "\0'"}, 200, "No requests match"),
            ("sessions", {"sort": "1; drop"}, 400, "must be one of"),
            ("sessions", {"part": "9" * 5000}, 400, "whole number"),
            ("sessions", {"part": "7"}, 200, "not this long"),
            ("session", {}, 400, "No session"),
            ("session", {"id": "shop-1", "part": "99", "request": "5"}, 200, "It is live."),
            ("savings", {"compact_at": "lots"}, 400, "“Compact at” 'lots': give a number of tokens, such as 150k"),
            ("savings", {"other_model": "gpt-9"}, 400, "“Use the model”: there is no price"),
            ("savings", {"without_server": "docs"}, 400, "to costreplay whatif --probe"),
            ("search", {"q": "x" * 2000}, 400, "at most"),
            ("study", {"study": "../study.toml"}, 400, "No such study"),
            ("missing", {}, 404, "no such page"),
        ]:
            answer = ui.get(page, **query)
            assert (answer.status, words in answer.text) == (status, True), (page, answer.text)


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} cannot be used" in costreplay("ui", "--no-open", "--port", port, status=2).stderr


def test_a_compared_study_leads_to_transcripts_that_the_store_lacks(store):
    costreplay("compare", Path(package.__file__).parent / "fixtures" / "demo" / "study.toml")
    with exploring() as ui:
        before = contents(store)
        assert "There are no sessions yet" in ui.get().text
        study = ui.follow(next(link for link in ui.get("studies").links if link.startswith("/study?")))
        assert "What is the verdict?" in study.text
        assert "The transcripts of these arms and tasks" in study.text
        run = ui.follow(next(link for link in study.links if link.startswith("/session?")))
        assert (run.status, "Prompt 1" in run.text, "Input and result" in run.text) == (200, True, True)
        saved = ui.follow(next(link for link in study.links if "redact" in link))
        assert ("What is the verdict?" in saved.text, ui.token in saved.html) == (True, False)
        assert contents(store) == before

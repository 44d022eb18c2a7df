"""A total that is known to be short says so in every output, and one that is not does not."""

import json

import pytest
from builders import Transcript, costreplay, ingest, query
from hazards import write_lines

pytestmark = pytest.mark.slow


def totals(*arguments):
    return json.loads(costreplay("daily", "--json", *arguments).stdout)["totals"]


def with_a_cut_response(projects, kept=lambda line: line[: line.index('"usage"')]):
    """$0.015 can be read, and $1.50 cannot."""
    path = Transcript().prompt("Go").reply(output=1000).reply(output=100_000).save(projects)
    *whole, last = path.read_text().splitlines()
    path.write_text("\n".join([*whole, kept(last), ""]))


def test_a_cut_off_response_marks_every_output(projects, tmp_path):
    with_a_cut_response(projects)
    for command in ("daily", "weekly", "monthly", "session", "blocks", "tools", "cache"):
        table = costreplay(command).stdout
        assert "≥$0.01" in table, command
        assert "1 line that may record a request could not be read" in " ".join(table.split())
        assert "true" in costreplay(command, "--json").stdout.replace('"isActive": true', "")
    assert costreplay("daily", "--csv").stdout.count("true") == 1
    assert "at least $0.01" in costreplay("ingest").stdout
    assert costreplay("sql", "select is_lower_bound as b from sessions", "--csv").stdout == "b\ntrue\n"
    for arguments in ([], ["--session", "s1"]):
        costreplay("report", *arguments, "-o", tmp_path / "r.md")
        assert "at least \\$0.01" in (tmp_path / "r.md").read_text()


@pytest.mark.parametrize(
    ("kept", "is_short"),
    [
        (lambda line: line[:40], True),
        (lambda line: "\0" * 300 + line[300:], True),
        (lambda line: line.replace("100000", '"many"'), True),
        (lambda _: "this is no record", False),
        (lambda _: '{"parentUuid":"a","type":"user","message":{"role":"user","content":"cut sh', False),
    ],
)
def test_only_a_line_that_may_be_a_response_makes_a_lower_bound(projects, kept, is_short):
    with_a_cut_response(projects, kept)
    assert totals()["isLowerBound"] == is_short


def test_the_mark_stays_with_its_own_session_and_project(projects):
    with_a_cut_response(projects)
    Transcript("s2", cwd="/work/blog").wait(86400 * 3).prompt("Go").reply().save(projects.parent / "projects")
    days = json.loads(costreplay("daily", "--json").stdout)["daily"]
    assert [day["isLowerBound"] for day in days] == [True, False]
    assert not totals("-p", "blog")["isLowerBound"]
    assert not totals("--since", "2026-06-03")["isLowerBound"]


def test_a_session_whose_only_response_is_cut_marks_the_total(projects):
    Transcript("whole").prompt("Go").reply().save(projects)
    path = Transcript("cut").prompt("Go").reply().save(projects)
    path.write_text(path.read_text()[:-100])
    assert totals()["isLowerBound"]


def test_a_line_that_is_finished_later_leaves_no_mark(projects):
    session = Transcript().prompt("Go").reply().reply()
    session.save(projects).write_text(session.text()[:-100])
    assert totals()["isLowerBound"]
    session.save(projects)
    assert not totals()["isLowerBound"]


def test_a_missing_subagent_marks_the_total_until_its_file_arrives(projects):
    parent = Transcript().prompt("Go").reply(calls=[("c", "Task", {})]).result("c", toolUseResult={"agentId": "a1"})
    parent.save(projects)
    assert totals()["isLowerBound"]
    Transcript(agent="a1").prompt("Look").reply().save(projects)
    assert not totals()["isLowerBound"]


@pytest.mark.parametrize(("reported", "excess"), [(1.5, None), (1.2, None), (1.75, 0.25)])
def test_the_clients_own_total_is_given_where_it_is_higher(projects, store, reported, excess):
    Transcript().prompt("Go").reply(output=100_000).save(projects)
    write_lines(projects / "status.jsonl", [{"session_id": "s1", "cost": {"total_cost_usd": reported}}])
    found = totals()
    assert (found["isLowerBound"], found.get("unrecordedCost")) == (bool(excess), excess)
    assert ("own total for 1 session is $1.75" in " ".join(costreplay("daily").stdout.split())) == bool(excess)
    assert query(store, "select is_lower_bound from sessions") == [(bool(excess),)]


def test_requests_that_the_real_client_hid(shared_data, store):
    ingest(store, shared_data / "recorded" / "h_hidden" / "projects")
    found = totals()
    assert (round(found["totalCost"], 2), round(found["reportedCost"], 3), found["isLowerBound"]) == (0.08, 0.198, True)

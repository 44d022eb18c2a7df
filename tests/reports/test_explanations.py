"""A figure that would puzzle a reader comes with its reason."""

import csv
import json
from io import StringIO

import pytest
from browser import PHONE, browser  # noqa: F401
from builders import Transcript, costreplay, ingest, reader_of

from costreplay.analysis.session import Interruption, session
from costreplay.models.periods import zone_named
from costreplay.reports.page.markdown import to_markdown
from costreplay.reports.page.privacy import shield
from costreplay.reports.session.page import session_page

pytestmark = pytest.mark.slow


@pytest.fixture
def analysed(store, projects):
    def build(transcript):
        ingest(store, transcript.save(projects))
        with reader_of(store, "session") as reader:
            return session(reader, "s1", zone_named("UTC"))

    return build


def interrupted_session():
    talk = Transcript().prompt("build it").use("Bash", "make")
    talk.line("attachment", attachment={"type": "queued_command", "prompt": "how is it going?"})
    talk.use("Bash", "make test", output=100_000).warm_reply()
    talk.wait(86400).prompt("explain").warm_reply().prompt("[Request interrupted by user]")
    talk.prompt("shorter").warm_reply().prompt("thanks").warm_reply()
    talk.prompt("deploy").use("Bash", "make deploy", "The user doesn't want to proceed", is_error=True)
    talk.prompt("not there").use("Bash", "make stage")
    talk.line("assistant", isApiErrorMessage=True, message={"model": "<synthetic>", "content": []})
    return talk.prompt("continue").warm_reply()


def test_a_prompt_that_interrupted_work_says_whose(analysed):
    found = analysed(interrupted_session())
    assert {turn.turn_number: turn.interrupted for turn in found.turns if turn.interrupted} == {
        2: Interruption(1, is_stopped=False),
        4: Interruption(3, is_stopped=True),
        7: Interruption(6, is_stopped=True),
        8: Interruption(7, is_stopped=True),
    }
    page = to_markdown(session_page(found, False))
    assert "interrupted prompt 1" in page
    assert "was still at work, so its cost includes the rest of that work" in page


def test_a_stop_that_the_work_recovered_from_interrupts_nothing(analysed):
    talk = Transcript().prompt("a").use("Bash", "make").prompt("[Request interrupted by user]").warm_reply()
    assert [turn.interrupted for turn in analysed(talk.prompt("b").warm_reply()).turns] == [None, None]


@pytest.mark.parametrize(
    ("tool", "result", "weight", "words"),
    [
        ("ToolSearch", [{"type": "tool_reference"}] * 2, "tool-definitions", "Loaded 2 tool descriptions: about 5.0k"),
        ("Read", [{"type": "image"}], "attachments", "Returned 1 image or document: about 5.0k"),
        ("Skill", "Launching skill: review" * 10, "unrecorded", "More entered the context"),
        ("Read", "x" * 20_000, None, "20.0 kB"),
    ],
)
def test_a_result_that_weighs_more_than_its_text_says_why(analysed, tool, result, weight, words):
    talk = Transcript().prompt("go").use(tool, {}, result, output=1).warm_reply(write=5000).warm_reply().warm_reply()
    found = analysed(talk)
    (call,) = found.calls
    assert (call.hidden_weight, call.rereads) == (weight, 2)
    # Written at $3.75 and read twice at $0.30, a million tokens each.
    assert call.carry_usd == pytest.approx(call.carried_tokens * 4.35e-6, rel=1e-3)
    assert words in to_markdown(session_page(found, False))


def test_the_public_call_with_an_empty_result(public_store):
    with reader_of(public_store, "session") as reader:
        found = session(reader, "3ee1ca7a", zone_named("UTC"))
    (call,) = [call for call in found.calls if call.tool_name == "ToolSearch"]
    assert (call.result_bytes, call.other_blocks, call.hidden_weight) == (0, 3, "tool-definitions")
    assert [turn.turn_number for turn in found.turns if turn.interrupted] == [16, 29]


@pytest.mark.parametrize(("redact", "subject"), [(False, "'=run --password [secret]"), (True, "(removed)")])
def test_the_tool_calls_can_be_downloaded(analysed, redact, subject):
    talk = Transcript().prompt("a").reply().prompt("b").use("Bash", "=run --password hunter2x9", "four").warm_reply()
    page = session_page(shield(analysed(talk), redact=redact), redact)
    files = {file.file_name: file.content for file in page.sections[-1].blocks[-1].files}
    (row,) = csv.DictReader(StringIO(files["tool_calls.csv"]))
    wanted = {"request_number": "2", "turn_number": "2", "tool_name": "Bash", "result_bytes": "4", "subject": subject}
    assert wanted.items() <= row.items()


def test_a_link_opens_its_prompt_without_a_script(browser, projects, tmp_path):  # noqa: F811
    interrupted_session().save(projects)
    costreplay("report", "--session", "s1", "-o", tmp_path / "s.html")
    page = browser.open(tmp_path / "s.html", width=PHONE, java_script_enabled=False).page
    assert page.locator("details[open]").count() == 0
    page.click(".headline a[href='#prompt-2']")
    summary = page.locator("details[open] > summary")
    assert "how is it going?" in summary.inner_text()
    assert 0 <= summary.bounding_box()["y"] < 900
    summary.click()
    assert page.locator("details[open]").count() == 0


def test_the_usage_report_names_its_most_expensive_day_and_output_once(projects, tmp_path):
    talk = Transcript().prompt("a").reply(output=100_000).wait(86400).prompt("b").reply(output=300_000)
    talk.save(projects)
    costreplay("report", "-z", "Pacific/Auckland", "-o", tmp_path / "u.md")
    page = (tmp_path / "u.md").read_text()
    assert "The most expensive day was 3 Jun 2026: **$4.50**, or 75% of the total." in page.replace("\\", "")
    assert sum(line.startswith("| output") for line in page.splitlines()) == 1
    assert "| generating replies" in page


def rows_of(*flags):
    lines = costreplay("session", "--id", "s1", "-z", "UTC", *flags).stdout.splitlines()
    first, last = (number for number, line in enumerate(lines) if line.startswith("---"))
    return [" ".join(line.split()) for line in [*lines[first + 1 : last], lines[last + 1]]]


def test_session_id_lists_prompts_that_sum_to_the_total(projects):
    talk = Transcript().reply(output=100_000).prompt("token=hunter2x9 \x1b[2J")
    talk.reply(output=100_000, calls=[("c", "Bash", {"command": "make"})]).result("c")
    talk.wait(86400).prompt("more").reply(output=100_000).reply(output=100_000).save(projects)
    assert rows_of() == [
        "(no recorded prompt) 1 25% $1.50",
        "1 2026-06-01 12:00 token=[secret] \\x1b[2J 1 25% $1.50",
        "2+ 2026-06-02 12:00 more 2 50% $3.00",
        "Total 4 $6.00",
    ]
    assert rows_of("--since", "2026-06-02") == ["2+ 2026-06-02 12:00 more 2 100% $3.00", "Total 2 $3.00"]
    assert [row.split()[-1] for row in rows_of("--requests")] == [*["$1.50"] * 4, "$6.00"]
    assert len(json.loads(costreplay("session", "--id", "s1", "--json").stdout)["entries"]) == 4
    assert "needs --id" in costreplay("session", "--requests", status=2).stderr

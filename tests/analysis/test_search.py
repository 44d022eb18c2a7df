"""`costreplay search`."""

import json
import random
from datetime import timedelta

import pytest
from builders import START, Transcript, costreplay, ingest, reader_of

from costreplay.analysis.search import SUBJECTS, search
from costreplay.models.filters import EVERYTHING
from costreplay.store.archive.pieces import Archive

pytestmark = pytest.mark.slow


def found(*arguments):
    return json.loads(costreplay("search", *arguments, "--json").stdout)


@pytest.fixture
def talk(projects):
    talk = Transcript().prompt("Why is the Zebra slow?").use("Bash", "grep -r zebra src", "src/ZEBRA.py")
    talk.reply("The zebra sleeps.").prompt("Thanks").reply("Welcome.").save(projects)
    return talk


def test_prompts_commands_and_answers_are_found_and_tool_output_on_request(talk):
    hits = found("zebra")
    assert [(hit["kind"], hit["text"]) for hit in hits] == [
        ("answer", "The zebra sleeps."),
        ("command", "grep -r zebra src"),
        ("prompt", "Why is the Zebra slow?"),
    ]
    assert {(hit["session_id"], hit["turn_id"]) for hit in hits} == {("s1", f"s1/{talk.records[0]['uuid']}")}
    assert [hit["text"] for hit in found("zebra", "--tool-output") if hit["kind"] == "output"] == ["src/ZEBRA.py"]
    assert found("sessionId", "--tool-output") == found("zebra", "--branch", "other") == found("z_bra%") == []
    printed = costreplay("search", "zebra", "--limit", 1).stdout
    assert ("answer: The zebra sleeps." in printed, "grep" in printed, "there are more" in printed) == (
        True,
        False,
        True,
    )
    assert "give a text" in costreplay("search", " ", status=2).stderr


def test_a_copy_is_found_once_and_what_is_forgotten_never(talk, projects):
    fork = Transcript("s2", start=START + timedelta(days=1), cwd="/work/zoo")
    fork.records = [record | {"sessionId": "s2"} for record in talk.records]
    fork.prompt("And the okapi?").use("Bash", "ls okapi", "okapi.py").reply("The okapi runs.").save(projects)
    assert [hit["session_id"] for hit in found("zebra", "--tool-output")] == ["s1"] * 4
    assert len(found("okapi", "--tool-output")) == 4
    costreplay("forget", "--session", "s2", "--yes")
    assert found("okapi", "--tool-output") == []


def test_a_secret_is_masked_before_the_text_is_cut(projects):
    key = "ghp_" + "R8nT2kQ9xLm4Vb7Zc1Yd6Wf3Hs5Jg0PaEuKo"
    Transcript().prompt("Go").reply(f"{'a ' * 5000}{key} {'b' * 80} needle \x1b[2J {'c ' * 5000}").save(projects)
    for asked in ("needle", key[8:30]):
        (hit,) = found(asked)
        assert ("[secret]" in hit["text"], key[-8:] in hit["text"], len(hit["text"]) < 400) == (True, False, True)
    assert "\x1b" not in costreplay("search", "needle").stdout


def test_a_long_private_key_is_masked_and_a_stand_in_is_not_found(projects, tmp_path):
    body = "\n".join("".join(random.Random(line).choices("ABCDEFGHabcdefgh0123456789", k=64)) for line in range(110))
    key = f"-----BEGIN PGP PRIVATE KEY BLOCK-----\n{body}\n-----END PGP PRIVATE KEY BLOCK-----"
    Transcript().prompt("Go").use("Bash", "cat key", f"{key}\nafterwards").save(projects)
    assert body[-20:] not in found("afterwards", "--tool-output")[0]["text"]
    costreplay("export", tmp_path / "bundle")
    costreplay("merge", tmp_path / "bundle", "--store", tmp_path / "team")
    assert found("redacted", "--store", tmp_path / "team") == found("~", "--store", tmp_path / "team") == []


@pytest.mark.parametrize("is_ascii", [True, False])
def test_any_part_of_an_answer_is_found_however_json_spelled_it(projects, store, is_ascii):
    chance, talk = random.Random(7), Transcript().prompt("?")
    answers = ["".join(chance.choices('abAB "\\/<\n\téÉя語😀', k=12)) for _ in range(40)]
    for answer in answers:
        talk.reply(answer)
    path = talk.save(projects)
    path.write_text("".join(json.dumps(record, ensure_ascii=is_ascii) + "\n" for record in talk.records), "utf-8")
    ingest(store, projects)
    with reader_of(store, *SUBJECTS) as reader:
        for answer in answers:
            start = chance.randrange(9)
            if (part := answer[start : start + chance.randint(1, 4)]).strip():
                hits = search(reader, Archive(store / "archive"), EVERYTHING, part, has_output=False, most=None).hits
                assert [hit.text for hit in hits] == [
                    one for one in reversed(answers) if part.lower() in one.lower()
                ], part

"""The help sorts the commands by job, and each command's examples are command lines that it accepts."""

import re
import shlex

import pytest
from builders import costreplay
from command_lines import every_command, parse
from typer.testing import CliRunner

from costreplay.cli.app import build_app


def headings(app):
    """The commands that the help lists, by the heading that they stand under."""
    text = CliRunner().invoke(app, ["--help"]).stdout
    sections = re.findall(r"^(\S.*):\n((?:  .*\n)+)", text, re.MULTILINE)
    return {name: re.findall(r"^  (\w\S*)", body, re.MULTILINE) for name, body in sections if name != "Options"}


def test_every_command_is_listed_once_under_a_job():
    jobs = headings(build_app([]))
    assert "Other commands" not in jobs
    assert "daily" in jobs["See where the money went"]
    assert "whatif" in jobs["Spend less"]
    assert "study" in jobs["Prove a saving"]
    listed = [name for names in jobs.values() for name in names]
    assert sorted(listed) == sorted(name for name in every_command() if " " not in name)


def test_a_command_with_no_job_is_still_listed():
    app = build_app([])
    app.command("stray")(lambda: None)
    assert headings(app)["Other commands"] == ["stray"]


def test_one_command_starts_without_the_others():
    assert [command.name for command in build_app(["daily", "--json"]).registered_commands] == ["daily"]


@pytest.mark.parametrize("name", every_command())
def test_each_command_has_an_example_that_it_accepts(name):
    words = name.split()
    text = CliRunner().invoke(build_app(words), [*words, "--help"]).stdout
    examples = re.findall(rf"costreplay ({name}\b.*?)(?: [<>&].*)?$", text.partition("Example")[2], re.MULTILINE)
    assert examples
    for example in examples:
        parse(shlex.split(example))


@pytest.mark.parametrize(
    ("guess", "answer"),
    [
        ("restore backup", "costreplay merge FOLDER"),
        ("session c6533991", "session --id ID"),
        ("monthly --month=2026-05", "--since and --until"),
        ("report usage.html", "put -o before it"),
        ("whatif --compact-at 150", "at least 1,000 tokens"),
        ("limits --budget 1,250", "such as 300 or 1250.50"),
    ],
)
def test_a_natural_guess_is_told_what_to_type(guess, answer):
    assert answer in costreplay(*guess.split(), status=2).stderr


def test_help_is_a_word_for_the_option():
    assert costreplay("help", "study", "run").stdout == costreplay("study", "run", "--help").stdout

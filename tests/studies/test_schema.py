"""The published JSON Schema of the manifest."""

import json
import tomllib
from pathlib import Path

import pytest
from builders import costreplay
from jsonschema import Draft202012Validator

PUBLISHED = Path(__file__).parents[2] / "docs" / "study.schema.json"
SOURCE = {"kind": "table", "path": "runs.csv"}


@pytest.fixture
def validator():
    schema = json.loads(PUBLISHED.read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_the_command_prints_it():
    printed = json.loads(costreplay("study", "schema").stdout)
    assert printed == json.loads(PUBLISHED.read_text())


def test_real_manifests_are_valid(validator, shared_data):
    manifests = list(shared_data.glob("studies/*/*.toml"))
    assert manifests
    for path in manifests:
        validator.validate(tomllib.loads(path.read_text()))


def test_a_task_or_a_rep_may_be_a_number(validator):
    validator.validate({"sources": [SOURCE], "runs": [{"arm": "a", "task": 1, "rep": 2}]})


@pytest.mark.parametrize("manifest", [{}, {"sources": [SOURCE], "contrl": "a"}, {"sources": [{"kind": "csv"}]}])
def test_mistakes_are_invalid(validator, manifest):
    assert not validator.is_valid(manifest)

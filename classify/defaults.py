"""The text of the default rules. Every command hashes it, so this module imports only the standard library."""

from pathlib import Path


def default_rules_text() -> str:
    return Path(__file__).with_name("default_rules.toml").read_text(encoding="utf-8")

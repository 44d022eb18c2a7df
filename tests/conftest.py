import os
from pathlib import Path

import pytest
from builders import ingest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=50)
settings.load_profile("seeded")

# They need the public data, Chromium, ccusage or Claude Code.
SLOW_FIXTURES = {"shared_data", "browser", "ccusage", "lab"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test may see the machine's own Claude Code folder, Codex folder or store."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("CODEX_HOME", str(home / ".codex"))
    monkeypatch.setenv("COSTREPLAY_STORE", str(home / "store"))
    monkeypatch.setenv("TZ", "America/Los_Angeles")  # UTC would hide every time zone mistake
    monkeypatch.setenv("COLUMNS", "80")
    return home


@pytest.fixture(scope="session")
def shared_data():
    """Public data, kept outside the project."""
    folder = Path(os.environ.get("COSTREPLAY_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip("the public test data is not beside this checkout")
    return folder


@pytest.fixture
def store(scratch_home):
    """The store that commands use by default."""
    return scratch_home / "store"


@pytest.fixture
def projects(scratch_home):
    """The folder that commands read by default."""
    return scratch_home / ".claude" / "projects"


@pytest.fixture(scope="session")
def public_store(shared_data, tmp_path_factory):
    """A store of the public transcripts, shared between tests: do not change it."""
    folder = tmp_path_factory.mktemp("public-store")
    ingest(folder, shared_data / "transcripts")
    return folder

"""The reports on the bundled sample."""

from pathlib import Path

from ..ledger.ledger import Ledger
from .page import Note, Page
from .study.page import study_page
from .usage_page import usage_page

_MANIFEST = Path(__file__).parents[1] / "fixtures" / "demo" / "study.toml"
_BANNER = Note(
    "note",
    "A real Claude Code client ran against a scripted API, so the token counts are simulated.",
    label="Simulated",
)


def demo_pages(ledger: Ledger, suffix: str) -> tuple[Page, Page]:
    """The study's report, and the usage report of its sessions. Give it an empty store."""
    study = study_page(ledger, _MANIFEST, suffix=suffix)
    return study.with_banner(_BANNER), usage_page(ledger).with_banner(_BANNER)

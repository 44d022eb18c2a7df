"""`costreplay demo`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ..reports.terminal import warn
from .host import open_store


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write the study's report: .html or .md.")
    ] = Path("demo.html"),
) -> None:
    """Write sample reports from bundled, simulated data.

    One is a study's, and beside it is a usage report. It reads nothing of yours, and uses a store of its own.
    """
    from ..reports.demo import demo_pages
    from ..reports.page_files import check_output, write_page

    check_output(output)
    usage_output = output.with_stem(f"{output.stem}-usage")
    with tempfile.TemporaryDirectory() as folder, open_store(Path(folder)) as ledger:
        study, usage = demo_pages(ledger, output.suffix.lower())
    write_page(study, output)
    write_page(usage, usage_output)
    warn(f"Wrote {output} (a study of two search servers) and {usage_output} (what its sessions cost).")

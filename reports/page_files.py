"""Writes a page in the format that its file's name asks for."""

import os
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import Any

from ..models.errors import CostreplayError, InputError
from .data_files import to_json, write_csv
from .page import Download, Page

_SUFFIXES = (".html", ".md")


def check_output(path: Path) -> None:
    """Call before the work, so that a mistyped name costs nothing."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path}: a report's name must end in .html or .md")
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path}: no permission to write there")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def write_page(page: Page, path: Path) -> None:
    check_output(path)
    if path.suffix.lower() == ".md":
        from .page_markdown import to_markdown as render
    else:
        from .page_html import to_html as render
    content = render(page).encode(errors="replace")
    try:
        path.write_bytes(content)
    except OSError as error:
        raise CostreplayError(f"{path}: {error.strerror}") from error


def csv_download(label: str, file_name: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> Download:
    text = StringIO()
    write_csv(headers, rows, text)
    return Download(label, file_name, text.getvalue())


def json_download(label: str, file_name: str, value: Any) -> Download:
    return Download(label, file_name, to_json(value) + "\n")

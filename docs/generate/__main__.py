"""`make docs` runs this to write the reference pages, and `make lint` runs it with --check."""

import argparse
import sys
from pathlib import Path

from .pages import PAGES, refresh
from .scratch import scratch_home


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m costreplay.docs.generate", description=__doc__)
    parser.add_argument("pages", nargs="*", metavar="PAGE", help=f"Any of {', '.join(PAGES)}. Default: all.")
    parser.add_argument("--check", action="store_true", help="Write nothing, and fail if a page is stale.")
    parser.add_argument("--folder", type=Path, default=Path(__file__).parents[1], help="Where the pages are.")
    given = parser.parse_args()
    if unknown := [name for name in given.pages if name not in PAGES]:
        parser.error(f"{unknown[0]} is not a generated page")
    paths = [given.folder.resolve() / name for name in given.pages or PAGES]
    with scratch_home():
        problems = [f"docs/{path.name}: {problem}" for path in paths for problem in refresh(path, given.check)]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()

"""Where the store is."""

import os
from pathlib import Path


def store_folder(given: str | os.PathLike[str] | None = None) -> Path:
    if chosen := given or os.environ.get("COSTREPLAY_STORE"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("costreplay", appauthor=False)

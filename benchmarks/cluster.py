"""Times `ingest` with local workers and on a Dask cluster of as many workers on loopback.

    python benchmarks/cluster.py TRANSCRIPTS --gigabytes 0.1 1 4

The run with one local worker shows how much of the time more workers can shorten.
"""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from statistics import median

from scale import scale
from speed import Bench

_WORKERS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--gigabytes", type=float, nargs="+", default=[0.1, 1, 4])
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    ingest = (str(Path(sys.executable).with_name("costreplay")), "ingest")
    start = import_module("distributed").LocalCluster
    with start(n_workers=_WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        ways = {
            "1 local worker": ("--workers", "1"),
            f"{_WORKERS} local workers": ("--workers", str(_WORKERS)),
            f"{_WORKERS} cluster workers": ("--scheduler", str(cluster.scheduler_address)),
        }
        for gigabytes in given.gigabytes:
            with tempfile.TemporaryDirectory() as name:
                bench = Bench(Path(name))
                scale(given.transcripts, bench.folder / "claude", int(gigabytes * 1e9))
                times: dict[str, list[float]] = {way: [] for way in ways}
                for way in [*ways] * given.rounds:
                    bench.empty_store()
                    times[way].append(bench.seconds(*ingest, *ways[way]))
            print(f"{gigabytes} GB:", "; ".join(f"{way} {median(seconds):.1f} s" for way, seconds in times.items()))


if __name__ == "__main__":
    main()

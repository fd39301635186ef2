"""How the time and memory of reading grow at ten times the rows, and at ten times the players.

Both make the file ten times as large, so the job grows 10 times. The peer is pandas, which only
splits the same file into cells. Times are the best of a few; memory is the most that one reading
holds, as tracemalloc counts it.
"""

import argparse
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from treegames.cli import console
from treegames.instances import Instance, read, save_instance


def write_table(votes: pd.DataFrame, path: Path) -> None:
    votes.replace({1: "yea", 6: "nay", 9: "?"}).rename_axis("id").to_csv(path)


def write_long(votes: pd.DataFrame, path: Path) -> None:
    stacked = votes.rename_axis(index="item", columns="player").stack()
    stacked.rename("choice").to_csv(path)


def write_ord(votes: pd.DataFrame, path: Path) -> None:
    lines = (
        f"110{10000 + i}41 0ALABAMA 10001{name:11}{''.join(map(str, casts))}\n"
        for i, (name, casts) in enumerate(votes.items())
    )
    path.write_text("".join(lines))


def write_instance(votes: pd.DataFrame, path: Path) -> None:
    save_instance(Instance(read(votes)), path)


def measure(job: Callable[[], object], repeats: int) -> tuple[float, float]:
    """Seconds and megabytes."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        seconds.append(time.perf_counter() - start)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--players", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    m, n = arguments.rows, arguments.players

    formats = {
        "CSV": write_table,
        "long CSV": write_long,
        ".ord": write_ord,
        "instance": write_instance,
    }
    rng, lines = np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "votes")
        for name, write in formats.items():
            base = None
            for rows, players in ((m, n), (10 * m, n), (m, 10 * n)):
                casts = rng.choice([1, 6, 9], (rows, players), p=[0.55, 0.4, 0.05])
                write(pd.DataFrame(casts).add_prefix("P"), path)
                if read(path).actions.shape != casts.shape:
                    raise SystemExit(f"the {name} file was misread")
                seconds, megabytes = measure(partial(read, path), arguments.repeats)
                base = base or (seconds, megabytes)
                versus = ""
                if "CSV" in name:
                    peer, _ = measure(partial(pd.read_csv, path), arguments.repeats)
                    versus = f"{seconds / peer:.1f}×"
                growth = f"{seconds / base[0]:.1f}×", f"{megabytes / base[1]:.1f}×"
                size = f"{rows:,} × {players:,}"
                lines.append(
                    (name, size, f"{seconds:.3f}", growth[0], versus, f"{megabytes:.1f}", growth[1])
                )
    header = ("format", "rows × players", "seconds", "growth", "÷ pandas", "MB", "growth")
    console.print_table(header, lines, "lrrrrrr")


if __name__ == "__main__":
    main()

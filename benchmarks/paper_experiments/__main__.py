"""The three experiments of Garg and Jaakkola (2016), and held-out scores on roll calls.

    TREEGAMES_DATA=FOLDER python benchmarks/paper_experiments -o results

The tables go to standard output as Markdown, and the figures to the output folder. Finished runs
are kept there too, so a second call carries on where the first stopped.
"""

import argparse
import os
import sys
from pathlib import Path

import court
import senate
import synthetic
from runs import Study

from treegames import TreegamesError

EXPERIMENTS = {
    "synthetic": synthetic.recovery,
    "court": court.trees,
    "senate": senate.sandwiches,
    "settings": senate.held_out_settings,
}


def main() -> int:
    """Run the experiments that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=EXPERIMENTS, action="append", help="repeatable")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder")
    parser.add_argument("--seeds", type=int, default=50, help="synthetic games (default 50)")
    parser.add_argument(
        "--time-limit",
        type=float,
        default=10,
        help="seconds for a run that may not end in a proof (default 10)",
    )
    parser.add_argument("--full", action="store_true", help="run the slow methods everywhere")
    options = parser.parse_args()
    chosen, data = options.only or list(EXPERIMENTS), os.environ.get("TREEGAMES_DATA")
    if not data and set(chosen) != {"synthetic"}:
        parser.error("set TREEGAMES_DATA to the folder with data/court and data/congress")
    try:
        study = Study(
            options.output,
            Path(data or "") / "data",
            options.seeds,
            options.time_limit,
            options.full,
        )
        for name in chosen:
            EXPERIMENTS[name](study)
    except (TreegamesError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())

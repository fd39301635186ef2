"""The method "search" against the Chow-Liu tree, on the whole 110th Senate and House.

The time limit is the Senate's; the House gets five times as long.
"""

import harness

import treegames
from treegames.compare import Grid, Learning

CHAMBERS = {"senate": ("sen110kh.ord", 1), "house": ("hou110kh.ord", 5)}


def main() -> None:
    parser = harness.options(__doc__, seconds=60)
    parser.add_argument("--chamber", nargs="+", default=list(CHAMBERS), choices=list(CHAMBERS))
    arguments = parser.parse_args()
    bench = harness.Bench(arguments)

    for name in arguments.chamber:
        file, patience = CHAMBERS[name]
        data = treegames.read(harness.data_file(f"data/congress/{file}"))
        rows = bench.run(
            [Learning(name, treegames.Problem(data))],
            Grid(methods=["chow-liu", "search"]),
            seconds=patience * arguments.time_limit,
        )
        harness.show(rows)
        baseline, search = (row.outcome for row in rows)
        if baseline.objective and search.objective and search.gap is not None:
            print(
                f"{name}, {data.n_players} players × {data.n_rows:,} rows: search ends "
                f"{1 - search.objective / baseline.objective:.2%} below Chow-Liu, with a proved "
                f"gap of {search.gap:.2%}, in {search.seconds:.0f} s and "
                f"{search.megabytes:.0f} MB.\n"
            )
    bench.finish()


if __name__ == "__main__":
    main()

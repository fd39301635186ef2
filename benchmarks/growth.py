"""How learning time and memory grow at ten times the rows, and at ten times the players.

The data are generated. Choosing a tree means weighing every pair of players on every row, so the
job itself grows 10 times with the rows and 100 times with the players. Memory is counted above
that of the same method on a tiny problem, which is Python and its libraries.
"""

import harness
from library.designs import spatial_votes

import treegames
from treegames.cli import console
from treegames.compare import Grid, Learning
from treegames.compare.output.statistics import by_contender

SMALLEST_MEGABYTES = 1.0  # below this, a difference between two processes is noise


def main() -> None:
    parser = harness.options(__doc__, seconds=60)
    parser.add_argument("--players", type=int, default=20)
    parser.add_argument("--rows", type=int, default=300)
    parser.add_argument("--method", nargs="+", default=["chow-liu", "paper", "search"])
    arguments = parser.parse_args()
    bench, n, m = harness.Bench(arguments), arguments.players, arguments.rows

    sizes = {"tiny": (4, 10), "base": (n, m), "10× rows": (n, 10 * m), "10× players": (10 * n, m)}
    tasks = [
        Learning(name, treegames.Problem(spatial_votes(*size))) for name, size in sizes.items()
    ]
    lines = []
    for contender, (tiny, *rows) in by_contender(
        bench.run(tasks, Grid(methods=arguments.method))
    ).items():
        added = [max(row.outcome.megabytes - tiny.outcome.megabytes, 0) for row in rows]
        for row, megabytes in zip(rows, added, strict=True):
            if row.outcome.failed or rows[0].outcome.failed:
                continue
            cut_short = "≥ " if row.outcome.status == "time_limit" else ""
            lines.append(
                (
                    contender.label,
                    "{} × {}".format(*sizes[row.run.task.name]),
                    f"{cut_short}{row.outcome.seconds:.3f}",
                    f"{cut_short}{row.outcome.seconds / rows[0].outcome.seconds:.1f}×",
                    f"{megabytes:.0f}",
                    f"{megabytes / added[0]:.1f}×" if added[0] >= SMALLEST_MEGABYTES else "",
                )
            )
    header = ("method", "players × rows", "seconds", "growth", "added MB", "growth")
    console.print_table(header, lines, "lrrrrr")
    bench.finish()


if __name__ == "__main__":
    main()

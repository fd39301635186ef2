"""How long the method "exact" takes to prove the reference tables, and how far it gets."""

import harness

from treegames.compare import Grid


def main() -> None:
    parser = harness.options(__doc__, seconds=120)
    parser.add_argument("instances", nargs="*", default=list(harness.REFERENCE_OPTIMA))
    arguments = parser.parse_args()
    bench = harness.Bench(arguments)

    rows = bench.run(
        list(map(harness.reference_task, arguments.instances)), Grid(methods=["exact"])
    )

    harness.show(rows)
    for row in rows:
        task, found = row.run.task, row.outcome.objective
        if task.known and found:
            print(f"{task.name}: {found:.9f}, {found / task.known - 1:+.1e} from the reference.")
    bench.finish()


if __name__ == "__main__":
    main()

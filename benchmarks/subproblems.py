"""The native subproblem solver against Pyomo with HiGHS, and Algorithm 1 as a whole.

Every subproblem of one run of Algorithm 1 on senate-30 is recorded. Both solvers then get the
same seeded sample of Phase 1's, one call each, and the first rounds of Phase 2's, in which Pyomo
keeps its models and changes only their parameters.
"""

import random
import statistics
import subprocess
import sys
import time
from unittest.mock import patch

import harness

import treegames
from treegames.compare import Grid, LocalSubproblems, Subproblem
from treegames.decomposition.native import NativeSubproblems


def record(problem: treegames.Problem) -> tuple[list[Subproblem], list[Subproblem]]:
    """The subproblems of Phase 1 and of Phase 2, in the order that they are solved."""

    def spy(method):
        return patch.object(NativeSubproblems, method.__name__, autospec=True, side_effect=method)

    with spy(NativeSubproblems.scores) as scores, spy(NativeSubproblems.solve) as solve:
        treegames.learn(problem, method="paper", jobs=1)
    batches = (call.args[1:] for call in scores.call_args_list)
    first = [Subproblem(player, around) for player, batch in batches for around in batch]
    return first, [Subproblem(*call.args[1:]) for call in solve.call_args_list]


def help_seconds() -> float:
    """The median wall time of `treegames --help` in a new process."""
    times = []
    for _ in range(7):
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "treegames", "--help"], capture_output=True, check=True
        )
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    parser = harness.options(__doc__, seconds=120)
    parser.add_argument("--sample", type=int, default=300, help="subproblems from each phase")
    arguments = parser.parse_args()
    bench, senate = harness.Bench(arguments), harness.reference_task("senate-30")

    first, second = record(senate.problem)
    sample = random.Random(0).sample(first, min(arguments.sample, len(first)))
    phases = {"phase-1": (first, sample), "phase-2": (second, second[: arguments.sample])}
    shown, lines, totals = [], [], {"native": 0.0, "highs": 0.0}
    for name, (everything, batch) in phases.items():
        task = LocalSubproblems(name, senate.problem, batch)
        native = harness.middle(bench.run([task], Grid(solvers=["native"]), seeds=3))
        (highs,) = bench.run([task], Grid(solvers=["highs"]))
        shown += [native, highs]
        each = {row.run.contender.solver: row.charged_seconds / len(batch) for row in shown[-2:]}
        for solver, seconds in each.items():
            totals[solver] += seconds * len(everything)
        lines.append(
            f"{name}, {len(batch)} of {len(everything):,} subproblems: native "
            f"{each['native'] * 1e6:.0f} µs each, Pyomo with HiGHS {each['highs'] * 1e3:.1f} ms, "
            f"a ratio of {each['highs'] / each['native']:.0f}."
        )
    whole = harness.middle(bench.run([senate], Grid(methods=["paper"]), seeds=3))

    harness.show([*shown, whole])
    print(*lines, sep="\n")
    print(f"Weighted as in the run, the ratio is {totals['highs'] / totals['native']:.0f}.")
    print(f"The whole run: {whole.outcome.seconds:.2f} s and {whole.outcome.megabytes:.0f} MB.")
    print(f"treegames --help: {help_seconds():.2f} s.")
    bench.finish()


if __name__ == "__main__":
    main()

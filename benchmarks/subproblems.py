"""The native subproblem solver against Pyomo with HiGHS, and Algorithm 1 as a whole.

Every subproblem of one run of Algorithm 1 on senate-30 is recorded. Both solvers then get the
same seeded sample of Phase 1's batches, and all of Phase 2, in which Pyomo keeps its models and
changes only their parameters.
"""

import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import harness
from local_scores import LocalScores

import treegames
from treegames.compare import Grid, LocalSubproblems, Subproblem
from treegames.core.subproblems import Neighbours
from treegames.decomposition.fitting.subproblems import NativeSubproblems

Batch = tuple[int, list[Neighbours]]


def record(problem: treegames.Problem) -> tuple[list[Batch], list[Subproblem]]:
    """The batches of Phase 1 and the subproblems of Phase 2, in the order that they are solved."""

    def spy(method):
        return patch.object(NativeSubproblems, method.__name__, autospec=True, side_effect=method)

    with spy(NativeSubproblems.scores) as scores, spy(NativeSubproblems.solve) as solve:
        treegames.learn(problem, method="paper", jobs=1)
    batches = [call.args[1:] for call in scores.call_args_list]
    return batches, [Subproblem(*call.args[1:]) for call in solve.call_args_list]


def count(batches: list[Batch]) -> int:
    return sum(len(neighbourhoods) for _, neighbourhoods in batches)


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
    parser.add_argument("--batches", type=int, default=30, help="how many to draw from Phase 1")
    arguments = parser.parse_args()
    bench, senate = harness.Bench(arguments), harness.reference_task("senate-30")

    os.environ["PYTHONPATH"] = str(Path(__file__).parent)  # each run imports its task
    batches, solves = record(senate.problem)
    sample = random.Random(0).sample(batches, min(arguments.batches, len(batches)))
    phases = (
        (LocalScores("phase-1", senate.problem, sample), count(sample), count(batches)),
        (LocalSubproblems("phase-2", senate.problem, solves), len(solves), len(solves)),
    )
    shown, lines, totals = [], [], {"native": 0.0, "highs": 0.0}
    for task, timed, in_the_run in phases:
        native = harness.middle(bench.run([task], Grid(solvers=["native"]), seeds=3))
        (highs,) = bench.run([task], Grid(solvers=["highs"]))
        shown += [native, highs]
        ours, theirs = native.charged_seconds / timed, highs.charged_seconds / timed
        totals["native"] += ours * in_the_run
        totals["highs"] += theirs * in_the_run
        lines.append(
            f"{task.name}, {timed:,} of {in_the_run:,} subproblems: native {ours * 1e6:.0f} µs "
            f"each, Pyomo with HiGHS {theirs * 1e3:.1f} ms, a ratio of {theirs / ours:.0f}."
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

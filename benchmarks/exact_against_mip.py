"""The method "exact" against every general solver and formulation that runs here.

All get the same threads and the same gap. Only the quickest peer matters, so each is stopped at
the best time so far. If none finishes within the time limit, the ratio is a lower bound.
"""

import harness

from treegames.compare import Grid, Learning


def main() -> None:
    parser = harness.options(__doc__, seconds=30)
    parser.add_argument("--instance", default="senate-12", help="court-2013 or senate-N")
    parser.add_argument("--gap", type=float, default=1e-4, help="the gap that all must prove")
    parser.add_argument("--start", nargs="+", default=["warm"], choices=["warm", "cold"])
    arguments = parser.parse_args()
    bench, tasks = harness.Bench(arguments), [harness.reference_task(arguments.instance)]

    exact = harness.middle(bench.run(tasks, Grid(methods=["exact"]), seeds=5, gap=arguments.gap))
    peers = Learning.contenders(Grid(methods=["mip"], formulations=["all"], starts=arguments.start))
    # The likely winners go first, so that the others are cut short sooner.
    peers.sort(
        key=lambda peer: ("cuts" not in peer.formulation, "multiflow" not in peer.formulation)
    )
    rows, quickest = [], None
    for peer in peers:
        grid = Grid(
            methods=["mip"],
            formulations=[peer.formulation],
            solvers=[peer.solver],
            starts=[peer.start],
        )
        (row,) = bench.run(
            tasks, grid, seconds=quickest and quickest.outcome.seconds, gap=arguments.gap
        )
        rows.append(row)
        quickest = row if row.outcome.solved else quickest

    harness.show([exact, *rows])
    if not exact.outcome.solved:
        print("exact did not finish, so there is no ratio.")
    elif quickest is None:
        ratio = arguments.time_limit / exact.charged_seconds
        print(f"No peer finished in {arguments.time_limit:g} s: the ratio is at least {ratio:.0f}.")
    else:
        ours, theirs = exact.charged_seconds, quickest.charged_seconds
        print(f"The quickest peer, {quickest.run.contender.label}, takes {theirs:.2f} s.")
        print(f"exact takes {ours:.4f} s, the median of 5 seeds: a ratio of {theirs / ours:.0f}.")
    if limited := [row for row in rows if row.outcome.status == "licence_limit"]:
        print(f"{len(limited)} pairings could not take part, because a licence is too small.")
    bench.finish()


if __name__ == "__main__":
    main()

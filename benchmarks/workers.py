"""How much sooner `exact` proves a reference table on two Dask workers than on one.

One local thread is the peer.
"""

import harness
from distributed import LocalCluster

import treegames
from treegames.parallel import open_executor


def main() -> None:
    parser = harness.options(__doc__, seconds=300)
    parser.add_argument("instance", nargs="?", default="senate-30")
    arguments = parser.parse_args()
    problem = harness.reference_task(arguments.instance).problem
    options = {"method": "exact", "gap": 1e-4, "jobs": 1, "time_limit": arguments.time_limit}

    treegames.learn(problem, **options | {"time_limit": 2})  # loads the kernels
    alone = treegames.learn(problem, **options)
    print(f"One local thread: {alone.status} in {alone.seconds:.1f} s")
    seconds = []
    for workers in (1, 2):
        local = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with (
            LocalCluster(n_workers=workers, **local) as cluster,
            open_executor(scheduler=cluster.scheduler_address) as executor,
        ):
            # A worker loads the kernels once in its life, as the local thread has.
            treegames.learn(problem, executor=executor, **options | {"time_limit": 4})
            result = treegames.learn(problem, executor=executor, **options)
        seconds.append(result.seconds)
        nodes = result.details["nodes"]
        print(f"{workers} at work: {result.status} in {result.seconds:.1f} s, {nodes:,} nodes")
    print(f"One worker has {alone.seconds / seconds[0]:.2f} of a local thread's speed.")
    print(f"Two workers are {seconds[0] / seconds[1]:.2f} times as fast as one.")


if __name__ == "__main__":
    main()

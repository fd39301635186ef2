"""Each coordinate ascent on the fit's dual, on its own work, beside its nearest sibling."""

import itertools
import time
from collections.abc import Callable
from functools import partial

import harness
import numpy as np
from overruns import votes

import treegames
from treegames.core.arrays import Floats
from treegames.decomposition.bounds.perspective.parameters import PerspectiveParameters
from treegames.decomposition.fitting import fitting
from treegames.decomposition.fitting.ascent import ascend_tables
from treegames.decomposition.fitting.encoding import Encoding
from treegames.decomposition.fitting.kernels import assembly
from treegames.decomposition.fitting.tables import Tables
from treegames.decomposition.parameters import SolverParameters
from treegames.decomposition.pricing import EdgePrices, best_neighbourhood

GAP = 1e-6


def compare(title: str, own: Callable[[], object], sibling: Callable[[], object]) -> None:
    seconds = []
    for work in (own, own, sibling, sibling):  # the first of each compiles
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    print(f"{title}: {seconds[1]:.4f} s against {seconds[3]:.4f}, {seconds[3] / seconds[1]:.1f}x")


def cold_start(encoding: Encoding) -> Floats:
    return encoding.no_multipliers()[encoding.lines(0)]


def by_active_set(encoding: Encoding, neighbours: list[int]) -> object:
    cold, others = cold_start(encoding), np.array(neighbours, np.int64)
    return assembly.solve_player(encoding.design, 0, others, 1.0, fitting.NO_SHIFT, cold, GAP)


def by_tables(encoding: Encoding, neighbours: list[int]) -> object:
    tables = Tables(encoding, {0: neighbours}, 1.0)
    start = (tables.from_columns(fitting.NO_SHIFT), tables.from_alpha(cold_start(encoding)))
    return ascend_tables(tables, *start, 20_000, lambda up, low: low >= up * (1 - GAP), bool)


def every_neighbourhood(encoding: Encoding) -> None:
    others = range(1, encoding.problem.n_players)
    for size in others:
        for neighbours in itertools.combinations(others, size):
            by_active_set(encoding, list(neighbours))


def main() -> None:
    senate = harness.reference_task("senate-20").problem
    binary = Encoding(senate)
    own, sibling = (partial(fit, binary, [1, 2, 3]) for fit in (by_active_set, by_tables))
    compare("Active set against tables, a senator", own, sibling)

    wide = Encoding(treegames.Problem(votes(4, 300, 20)))
    own, sibling = (partial(fit, wide, [1, 2]) for fit in (by_tables, by_active_set))
    compare("Tables against active set, 20 strategies", own, sibling)

    def proof(problem: treegames.Problem, **tuning: float) -> Callable[[], object]:
        parameters = SolverParameters(perspective=PerspectiveParameters(**tuning))
        options = {"method": "exact", "relaxation": "perspective", "jobs": 1}
        return partial(treegames.learn, problem, parameters=parameters, **options)

    ternary = treegames.Problem(votes(8, 200, 3))
    dense = proof(ternary, interior_point_from=0, interior_point_ratio=1e18)
    compare("Sweeps by player against interior point, 3 strategies", proof(ternary), dense)

    small = harness.reference_task("senate-12").problem
    priced = partial(best_neighbourhood, small, 0, EdgePrices.zero(small))
    fitted = partial(every_neighbourhood, Encoding(small))
    compare("Leaf ascent against a fit of every neighbourhood, senate-12", priced, fitted)


if __name__ == "__main__":
    main()

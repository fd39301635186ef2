"""The sparse way to write the hinge rows states the same problem in fewer non-zeros."""

import pytest

from support import random_problem, roll_calls
from treegames import Problem, learn
from treegames.decomposition.mip import relaxation_bound
from treegames.models import Formulation, Solver, TreeModel


@pytest.mark.parametrize("seed", range(6))
def test_it_has_the_same_relaxation_and_the_same_optimum(seed):
    problem = random_problem(seed, players=3)
    plain, sparse = (relaxation_bound(problem, f"flow+cuts{more}") for more in ("", "+sparse"))
    assert sparse == pytest.approx(plain, rel=1e-4, abs=1e-9)
    found = learn(problem, method="mip", formulation="flow+cuts+sparse", warm_start=False)
    assert found.objective == pytest.approx(learn(problem, method="enumerate").objective, rel=1e-5)


def test_it_has_fewer_non_zeros_with_many_players():
    problem, sizes = Problem(roll_calls(14, 200)), []
    for name in ("flow+cuts", "flow+cuts+sparse"):
        sizes.append(Solver("highs").open(TreeModel(problem, name)).solve_once(time_limit=0).size)
    assert sizes[1].nonzeros < sizes[0].nonzeros / 2


def test_its_name_reads_back():
    assert Formulation.parse("Sparse + mtz").name == "mtz+big-m+sparse"

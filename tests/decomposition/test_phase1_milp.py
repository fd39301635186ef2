import itertools

import numpy as np
import pytest

from support import SMALL, allowed_trees, clarabel_value, random_problem, small_problem
from treegames import NoAnswerError
from treegames.core.arrays import neighbourhoods
from treegames.decomposition.phase1_milp import score_all_neighbourhoods, solve_phase1
from treegames.models.bridge import SOLVERS


def total(scores, tree):
    around = neighbourhoods(len(scores), tree)
    return sum(own.get(chosen, np.inf) for own, chosen in zip(scores, around, strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_random_scores_agree_with_enumeration(seed):
    problem, rng = random_problem(seed, players=5, rules=seed % 2), np.random.default_rng(seed)
    trees = allowed_trees(problem)
    kept = neighbourhoods(5, trees[0])
    subsets = [S for size in range(5) for S in itertools.combinations(range(5), size)]
    scores = [
        {S: rng.random() for S in subsets if i not in S and (kept[i] == S or rng.random() < 0.8)}
        for i in range(5)
    ]
    tree_part = ("flow", "multiflow", "mtz", "subtour")[seed % 4]
    found = solve_phase1(problem, scores, solver=SOLVERS[seed % 3], tree_part=tree_part)
    best = min(total(scores, tree) for tree in trees)
    assert found.tree in trees
    assert [found.value, total(scores, found.tree)] == pytest.approx([best, best])
    assert best * (1 - 1e-6) <= found.bound <= best * (1 + 1e-12)


def test_with_every_neighbourhood_it_bounds_the_objective():
    problem = small_problem("missing")
    found = solve_phase1(problem, score_all_neighbourhoods(problem))
    local = [clarabel_value(problem, found.tree, player) for player in range(5)]
    assert found.value == pytest.approx(sum(local))
    assert found.bound < SMALL["missing"]["objective"]


@pytest.mark.parametrize("last", [{(2,): 1.0}, {(): 1.0}, {}])
def test_neighbourhoods_that_make_up_no_tree(last):
    with pytest.raises(NoAnswerError, match="no tree"):
        solve_phase1(small_problem("binary"), [{(1,): 1.0}, {(0,): 1.0}, {(3,): 1.0}, last])

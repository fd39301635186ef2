"""A task for `subproblems.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treegames.compare.measurement import TOLERANCE
from treegames.compare.tasks.convex import ConvexTask, LocalSubproblems, Subproblem
from treegames.compare.tasks.problem_task import miniature_problem
from treegames.compare.tasks.task import Claim, WrongAnswerError
from treegames.core.arrays import Floats
from treegames.core.monitor import Monitor
from treegames.core.subproblems import Neighbours, Subproblems


@dataclass(frozen=True)
class LocalScores(ConvexTask[Floats]):
    """Phase 1's work: for each player, the values alone of a batch of neighbourhoods.

    No parameters come back, so each value is held against the rescored optimum.
    """

    batches: Sequence[tuple[int, Sequence[Neighbours]]]

    kind = "scores"
    title = "Local scores"

    def identity(self) -> list[Any]:
        return [*super().identity(), self.batches]

    def miniature(self) -> "LocalScores":
        return LocalScores(self.name, miniature_problem(self.problem), [(0, [(1, 2)])])

    def solve_with(self, subproblems: Subproblems, monitor: Monitor) -> Claim[Floats]:
        scores = [subproblems.scores(player, batch) for player, batch in self.batches]
        return Claim("optimal", np.concatenate(scores))

    def rescore(self, solution: Floats) -> float:
        each = [Subproblem(player, around) for player, batch in self.batches for around in batch]
        optima = LocalSubproblems(self.name, self.problem, each).optima()
        if not np.allclose(solution, optima, rtol=TOLERANCE, atol=1e-9):
            raise WrongAnswerError(f"a score is off by {np.abs(solution - optima).max():.2g}")
        return sum(optima)

"""What the tasks that are posed on a learning problem have in common."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from treegames.compare.parameters import Values, in_words, posed
from treegames.compare.tasks.task import Solution, Task, WrongAnswerError
from treegames.core.data.observations import Observations
from treegames.core.data.roster import Roster
from treegames.core.game import Game
from treegames.core.problem import Problem

_ATTRACTION_TOLERANCE = 1e-6


@dataclass(frozen=True)
class ProblemTask(Task[Solution]):
    """A task on a `problem`. Runs are held against its optimum, best value and bound, if given."""

    problem: Problem
    known_optimum: float | None = field(default=None, kw_only=True)
    best_value: float | None = field(default=None, kw_only=True)
    lower_bound: float | None = field(default=None, kw_only=True)

    @property
    def size(self) -> dict[str, int]:
        return {"players": self.problem.n_players, "rows": len(self.problem.data.used_rows)}

    @property
    def known(self) -> float | None:
        return None if self.known_optimum is None else float(self.known_optimum)

    @property
    def best_known(self) -> float | None:
        return self.best_value if self.known is None else self.known

    @property
    def known_bound(self) -> float | None:
        return self.lower_bound if self.known is None else self.known

    def varied(self, values: Values) -> Self:
        if not values:
            return self
        problem, words = posed(self.problem, values), in_words(values)
        family = " ".join(filter(None, [self.family, *words]))
        task = replace(self, name=" ".join([self.name, *words]), family=family, problem=problem)
        if problem.settings == self.problem.settings:
            return task
        return replace(task, known_optimum=None, best_value=None, lower_bound=None)

    def identity(self) -> list[Any]:
        return [self.problem.data.checksum, self.problem.settings]

    def check_attraction(self, game: Game) -> None:
        """Refuse an edge that rewards opposing where the problem forbids it."""
        for (i, j), names, table in zip(game.tree, game.edges, game.edge_potentials, strict=True):
            for a, b in self.problem.attraction_pairs(i, j):
                reward = table[a, a] + table[b, b] - table[a, b] - table[b, a]
                if reward.min() < -_ATTRACTION_TOLERANCE:
                    raise WrongAnswerError(f"the edge {'–'.join(names)} is not attractive")


def miniature_problem(problem: Problem) -> Problem:
    """Three players, under the same kind of slack and restriction.

    All trees tie, so the first bound leaves a gap, and the code that closes it is loaded too.
    """
    roster = Roster(["a", "b", "c"], [(0, 1)] * 3)
    data = Observations(roster, [*[[0, 0, 0], [1, 1, 1]] * 3, [0, 0, 1], [0, 1, 0], [1, 0, 0]])
    return Problem(data, slack=problem.slack, attractive=problem.attractive)

"""The subproblems of Algorithm 1, solved through Pyomo."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from treegames.core.arrays import Floats
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.core.positions import Edges, Player, position
from treegames.core.problem import Problem
from treegames.core.subproblems import Coupling, LocalSolution, Neighbours
from treegames.models.bridge import Kind, Session, Solver, UnsupportedError, unless_stopped
from treegames.models.fixed_tree import FixedTreeModel
from treegames.models.local import LocalModel, NeighbourhoodModel
from treegames.models.parts import large_features
from treegames.models.parts.formulation import Formulation

Built = TypeVar("Built")


class PyomoSubproblems:
    """A `Subproblems` that gives each piece to a general solver.

    Parameters
    ----------
    solver
        A `Solver` or its name.
    monitor
        Its time limit and Ctrl-C end a solve with `NoAnswerError`. Without one, a solve is
        finished unless Ctrl-C raises `KeyboardInterrupt`.
    """

    def __init__(
        self, problem: Problem, solver: Solver | str = "highs", *, monitor: Monitor | None = None
    ) -> None:
        self._problem = problem
        self._solver = Solver.of(solver)
        self._monitor = monitor
        if Kind.QP not in self._solver.kinds:
            raise UnsupportedError(
                f"{self._solver.name} takes no {Kind.QP.value}; use highs, gurobi or scip"
            )
        self._has_large_features = large_features.has_large_features(problem.data)
        self._locals: dict[int, tuple[Neighbours, LocalModel, Session]] = {}
        self._choices: dict[int, tuple[NeighbourhoodModel, Session]] = {}

    def scores(self, player: int, neighbourhoods: Sequence[Neighbours]) -> Floats:
        """g_i(S) for each S."""
        return np.array([self.solve(player, around).value for around in neighbourhoods])

    def solve(
        self, player: int, neighbours: Neighbours, coupling: Coupling | None = None
    ) -> LocalSolution:
        """Solve one subproblem. While a player's neighbours stay the same, so does its model."""
        if player not in self._locals or self._locals[player][0] != neighbours:
            model = self._build(LocalModel, player, neighbours)
            self._locals[player] = neighbours, model, self._solver.open(model)
        _, model, session = self._locals[player]
        model.couple(coupling)
        self._finish(session)
        return model.solution()

    def fit(self, tree: Edges) -> Game:
        """The best parameters on a tree, given as pairs of names or positions."""
        if self._has_large_features:
            stand_in = large_features.shrunk(self._problem)
            game = PyomoSubproblems(stand_in, self._solver, monitor=self._monitor).fit(tree)
            return large_features.restored(self._problem, game)
        model = self._build(FixedTreeModel, tree)
        self._finish(self._solver.open(model))
        return model.game()

    def best_neighbourhood(self, player: Player, prices: Floats) -> tuple[Neighbours, float]:
        """The S that minimises g_i(S) + Σ_{j∈S} prices[j], and that value, by one MIP.

        S keeps the player's edge rules and may be empty. It is proved best to a gap of 10⁻⁶.
        """
        player = position(self._problem, player)
        if player not in self._choices:
            link = Formulation.parse(None, self._solver).link
            model = self._build(NeighbourhoodModel, player, link)
            self._choices[player] = model, self._solver.open(model)
        model, session = self._choices[player]
        model.set_prices(prices)
        self._finish(session)
        neighbours = tuple(j for _, j in model.chosen_edges())
        bill = float(sum(prices[j] for j in neighbours))
        return neighbours, self.solve(player, neighbours).value + bill

    def _build(self, model: Callable[..., Built], *arguments: object) -> Built:
        if self._has_large_features:  # a player's value would pass for a bound
            raise UnsupportedError(large_features.proves_nothing(self._solver.name))
        return unless_stopped(self._monitor, lambda: model(self._problem, *arguments))

    def _finish(self, session: Session) -> None:
        outcome = session.solve(monitor=self._monitor)
        # The caller's handler took Ctrl-C as a request, so it will stop at a point of its own.
        while outcome.status == "interrupted" and self._monitor is None:
            outcome = session.solve()
        outcome.optimum()

"""The convex pieces as tasks: the whole problem on a given tree, and players' subproblems."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from treegames.compare import own_functions
from treegames.compare.contenders import (
    NATIVE,
    PYOMO_SOLVERS,
    Contender,
    Grid,
    Limits,
    call_own_method,
)
from treegames.compare.parameters import Values
from treegames.compare.tasks.problem_task import ProblemTask, miniature_problem
from treegames.compare.tasks.task import Claim, Solution, WrongAnswerError
from treegames.core.arrays import Tree
from treegames.core.errors import InputError
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.core.objective import objective, player_losses
from treegames.core.problem import Problem
from treegames.core.subproblems import Coupling, LocalSolution, Neighbours, Subproblems


@dataclass(frozen=True)
class ConvexTask(ProblemTask[Solution]):
    """A task that the native solver and any QP solver can take."""

    methods = ("qp",)

    @classmethod
    def contenders(cls, grid: Grid) -> list[Contender]:
        if grid.methods and "qp" not in grid.methods:
            return []
        variants = grid.solver_variants((NATIVE, *PYOMO_SOLVERS))
        return [Contender("qp", solver, options=options) for solver, options in variants]

    def solve(self, contender: Contender, limits: Limits, seed: int) -> Claim[Solution]:
        monitor = Monitor(limits.seconds)
        if contender.solver == NATIVE:
            subproblems = _native(self.problem)
        else:
            from treegames.models.solving.subproblems import PyomoSubproblems

            solver = contender.open(limits, seed)
            subproblems = PyomoSubproblems(self.problem, solver, monitor=monitor)
        built = monitor.seconds
        return replace(self.solve_with(subproblems, monitor), build_seconds=built)

    @abstractmethod
    def solve_with(self, subproblems: Subproblems, monitor: Monitor) -> Claim[Solution]:
        """Put the task to a solver of subproblems."""


def _native(problem: Problem) -> Subproblems:
    from treegames.decomposition.fitting.subproblems import NativeSubproblems

    return NativeSubproblems(problem)


@dataclass(frozen=True)
class FixedTree(ConvexTask[Game]):
    """Fit the parameters of a given tree: one convex QP."""

    tree: Tree

    kind = "fixed-tree"
    title = "Fixed-tree QPs"

    @classmethod
    def contenders(cls, grid: Grid) -> list[Contender]:
        """The user's formulations go to the general solvers, beside ours."""
        ours = super().contenders(grid)
        general = [one for one in ours if one.solver != NATIVE]
        models = [replace(one, formulation=f) for one in general for f in grid.own("formulations")]
        return [*ours, *models, *grid.own_methods()]

    @classmethod
    def on_chow_liu_tree(cls, name: str, problem: Problem) -> "FixedTree":
        """The task on the tree of greatest mutual information."""
        from treegames.decomposition.baselines.chow_liu import chow_liu_tree

        return cls(name, problem, chow_liu_tree(problem))

    def varied(self, values: Values) -> Self:
        task = super().varied(values)
        if flaw := task.problem.trees.flaw(self.tree):
            raise InputError(f"the tree of {task.name} is not allowed: {flaw}")
        return task

    def identity(self) -> list[Any]:
        return [*super().identity(), self.tree]

    def miniature(self) -> "FixedTree":
        return FixedTree(self.name, miniature_problem(self.problem), ((0, 1), (1, 2)))

    def solve(self, contender: Contender, limits: Limits, seed: int) -> Claim[Game]:
        if not contender.own_functions:
            return super().solve(contender, limits, seed)
        monitor, given = Monitor(limits.seconds), (self.problem, self.tree)
        if own_functions.is_own(contender.method):
            returned = call_own_method(contender, *given, seed=seed, monitor=monitor)
            if not isinstance(game := getattr(returned, "game", returned), Game):
                raise InputError(f"a method must return a Game, not {type(returned).__name__}")
            return Claim("feasible", game, trace=tuple(monitor.history))
        from treegames.compare.tasks.own_models import solved_model, values_of

        model, outcome = solved_model(contender, limits, seed, monitor, *given)
        if outcome.objective is None:
            raise outcome.error()
        return Claim("feasible", self._game(values_of(model, "node"), values_of(model, "edge")))

    def _game(self, node: dict[Any, float], edge: dict[Any, float]) -> Game:
        """From the values of θ/margin, indexed as in a `FixedTreeModel`."""
        data, margin = self.problem.data, self.problem.margin
        k, u, v = data.roster.counts, data.node_features.shape[-1], data.edge_features.shape[-1]
        nodes = [np.zeros((count, u)) for count in k]
        edges = {(i, j): np.zeros((k[i], k[j], v)) for i, j in self.tree}
        for (i, *entry), value in node.items():
            nodes[i][*entry] = margin * value
        for (i, j, *entry), value in edge.items():
            edges[i, j][*entry] = margin * value
        return Game.for_data(data, self.tree, nodes, list(edges.values()))

    def proved_by(self, evidence: Sequence[Any]) -> float:
        """The problem is convex, so a user's game is optimal if it is as good as our own."""
        return self.optimum()

    def solve_with(self, subproblems: Subproblems, monitor: Monitor) -> Claim[Game]:
        return Claim("optimal", subproblems.fit(self.tree))

    def rescore(self, solution: Game) -> float:
        if solution.tree != self.tree:
            raise WrongAnswerError("the game is on another tree than the one given")
        self.check_attraction(solution)
        return objective(self.problem, solution)

    def optimum(self) -> float:
        """The optimal value, from the native solver."""
        return self.rescore(_native(self.problem).fit(self.tree))


@dataclass(frozen=True)
class Subproblem:
    """One player with a neighbourhood, and in Phase 2 the terms that tie it to the others."""

    player: int
    neighbours: Neighbours
    coupling: Coupling | None = None

    def __post_init__(self) -> None:
        if self.player in self.neighbours:
            raise InputError(f"player {self.player} cannot be its own neighbour")


@dataclass(frozen=True)
class LocalSubproblems(ConvexTask[Sequence[LocalSolution]]):
    """Solve a batch of small QPs in turn. The objective is the sum of theirs.

    None can score below its optimum, so errors in the sum cannot cancel.
    """

    subproblems: Sequence[Subproblem]

    kind = "local"
    title = "Local subproblems"

    @classmethod
    def drawn(cls, name: str, problem: Problem, count: int = 30) -> "LocalSubproblems":
        """The task on a seeded draw of players with one to four neighbours."""
        rng, n = np.random.default_rng(0), problem.n_players
        groups = (rng.permutation(n)[: rng.integers(2, 6)].tolist() for _ in range(count))
        return cls(
            name, problem, [Subproblem(first, tuple(sorted(rest))) for first, *rest in groups]
        )

    def identity(self) -> list[Any]:
        def terms(coupling: Coupling) -> list[Any]:
            tables = (*coupling.multipliers, *coupling.centres)
            return [np.asarray(coupling.rho).tolist(), *(table.tolist() for table in tables)]

        batch = [
            [one.player, one.neighbours, one.coupling and terms(one.coupling)]
            for one in self.subproblems
        ]
        return [*super().identity(), batch]

    def miniature(self) -> "LocalSubproblems":
        return LocalSubproblems(self.name, miniature_problem(self.problem), [Subproblem(0, (1, 2))])

    def solve_with(
        self, subproblems: Subproblems, monitor: Monitor
    ) -> Claim[Sequence[LocalSolution]]:
        solutions = []
        for one in self.subproblems:
            if monitor.stop:
                return Claim("time_limit")
            solutions.append(subproblems.solve(one.player, one.neighbours, one.coupling))
        return Claim("optimal", solutions, objective=sum(found.value for found in solutions))

    def rescore(self, solution: Sequence[LocalSolution]) -> float:
        return sum(map(self._value, self.subproblems, solution))

    def optima(self) -> list[float]:
        """Each subproblem's optimal value, from the native solver."""
        native = _native(self.problem)
        return [
            self._value(one, native.solve(one.player, one.neighbours, one.coupling))
            for one in self.subproblems
        ]

    def optimum(self) -> float:
        """The sum of the `optima`."""
        return sum(self.optima())

    def _value(self, subproblem: Subproblem, solution: LocalSolution) -> float:
        data, player, coupling = self.problem.data, subproblem.player, subproblem.coupling
        nodes = [np.zeros((count, solution.node.shape[1])) for count in data.roster.counts]
        nodes[player] = solution.node
        star = [(player, other) for other in subproblem.neighbours]
        game = Game.for_data(data, star, nodes, solution.edges)
        self.check_attraction(game)
        value = player_losses(self.problem, game)[player]
        value += sum(np.vdot(table, table) for table in (solution.node, *solution.edges)) / 2
        if coupling is not None:
            for table, price, centre in zip(
                solution.edges, coupling.multipliers, coupling.centres, strict=True
            ):
                value += np.vdot(price, table) + np.sum(coupling.rho / 2 * (table - centre) ** 2)
        return float(value)

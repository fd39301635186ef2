"""The decision problem as a task: can some tree game make every row an equilibrium?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import networkx as nx

from treegames.compare import own_functions
from treegames.compare.contenders import (
    PRESOLVED,
    PYOMO_SOLVERS,
    SEPARABILITY_MODELS,
    WHOLE,
    Contender,
    Grid,
    Limits,
    call_own_method,
)
from treegames.compare.tasks.task import Claim, Task, WrongAnswerError, returned_tree
from treegames.core.errors import InputError
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.core.rules import NamedEdges
from treegames.instances.instance_file import Instance
from treegames.proofs.separability.exact_game import ExactGame, check_separation
from treegames.proofs.separability.question import Question
from treegames.proofs.separability.separation import Separation


@dataclass(frozen=True)
class Separability(Task[Any]):
    """Decide an `instance`. A yes is checked exactly, and a no against any yes or `answer`."""

    instance: Instance
    answer: bool | None = None

    kind = "separability"
    title = "Separability"
    methods = ("milp", "bound-free")

    @classmethod
    def contenders(cls, grid: Grid) -> list[Contender]:
        methods = grid.names("methods") or ["milp"]
        variants = grid.solver_variants(PYOMO_SOLVERS, native=False)
        wanted = SEPARABILITY_MODELS if "all" in grid.formulations else grid.names("formulations")
        models = [name for name in wanted if name in SEPARABILITY_MODELS] + grid.own("formulations")
        offered = [
            Contender("milp", solver, model, options=options)
            for solver, options in variants
            for model in models or [PRESOLVED]
        ]
        ours = [one for one in (*offered, Contender("bound-free")) if one.method in methods]
        return [*ours, *grid.own_methods()]

    @property
    def size(self) -> dict[str, int]:
        return {"players": self.instance.data.n_players}

    @property
    def known(self) -> bool | None:
        return self.answer

    def identity(self) -> list[Any]:
        game = self.instance.fixed_game
        return [self.instance.data.checksum, self.instance.settings, game and game.to_json()]

    def miniature(self) -> "Separability":
        from treegames.reductions import reduce_graph

        return Separability(self.name, reduce_graph(nx.path_graph(3), degree=2))

    def solve(self, contender: Contender, limits: Limits, seed: int) -> Claim[Any]:
        from treegames.reductions import separate

        monitor = Monitor(limits.seconds)
        if own_functions.is_own(contender.method):
            return self._claim(
                call_own_method(contender, self.instance, seed=seed, monitor=monitor)
            )
        if contender.own_functions:
            return self._solve_own_model(contender, limits, seed, monitor)
        found = separate(
            self.instance,
            method=contender.method,
            solver=contender.solver,
            presolve=contender.formulation != WHOLE,
            solver_options=contender.options or None,
            time_limit=limits.seconds,
            threads=limits.threads,
            seed=seed,
        )
        return self._claim(found)

    def _solve_own_model(
        self, contender: Contender, limits: Limits, seed: int, monitor: Monitor
    ) -> Claim[Any]:
        from treegames.compare.tasks.own_models import solved_model, values_of

        model, outcome = solved_model(contender, limits, seed, monitor, self.instance)
        if outcome.objective is not None:
            return self._claim([edge for edge, z in values_of(model, "chosen").items() if z > 0.5])
        if outcome.status != "infeasible" and not outcome.stopped:
            raise outcome.error()
        return self._claim(None if outcome.stopped else False)

    def _claim(self, returned: object) -> Claim[Any]:
        """What a method returned. Bare edges get their game here, on the method's own time."""
        match returned:
            case Separation(separable=False, bound=float(bound)):
                return Claim("inseparable", message=f"for parameters within ±{bound:g}")
            case Separation(separable=False) | False:
                return Claim("inseparable")
            case Separation(separable=None) | None:
                return Claim("time_limit")
            case Separation(exact_game=game) | (Game() | ExactGame() as game):
                return Claim("separable", game)
            case Iterable() if not isinstance(returned, str):
                return Claim("separable", self._game_on(returned))
        raise InputError(
            "a method must return edges or a game for a yes, False for a no, None if it gives up, "
            f"or a Separation; not {returned!r:.40}"
        )

    def _game_on(self, edges: Iterable[Any]) -> ExactGame:
        from treegames.reductions.separability.tree_fit import TreeFitter

        question = Question.pose(self.instance)
        if isinstance(trees := question.trees(), str):
            raise WrongAnswerError(trees)
        tree = returned_tree(edges, question, trees)
        fitter = TreeFitter(question, tree, Monitor())
        if not isinstance(game := fitter.fit(tree) or fitter.decide(tree), ExactGame):
            raise WrongAnswerError("no game on its tree separates the rows")
        return game

    def tree_of(self, solution: Any) -> NamedEdges:
        players = self.instance.data.players
        return tuple((players[i], players[j]) for i, j in solution.tree)

    def rescore(self, solution: Any) -> None:
        if flaw := check_separation(self.instance, solution):
            raise WrongAnswerError(flaw)

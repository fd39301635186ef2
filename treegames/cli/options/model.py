"""The options that pick one of our Pyomo models."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treegames.cli import console
from treegames.core.errors import InputError

if TYPE_CHECKING:
    from treegames.core.problem import Problem
    from treegames.models import FixedTreeModel, LocalModel, TreeModel
    from treegames.models.parts.choice import ChoiceModel


@dataclass(frozen=True)
class ModelOptions:
    """Which model.

    Without any, the model is the whole problem in the default formulation.
    """

    formulation: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="multiflow+big-m",
            help="TREE+LINK, from flow, multiflow, mtz, subtour and big-m, cones, cuts; "
            "or phase1; or separability or separability-presolved.",
        ),
    ] = None
    tighten: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="First solve for up to this long, and keep the cuts found. If that is long "
            "enough, a relaxation gets the true optimum.",
        ),
    ] = None
    tree: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The QP on this tree, in place of a MIP.")
    ] = None
    player: Annotated[
        str | None,
        typer.Option(
            "--subproblem",
            metavar="PLAYER",
            help="Only this player's subproblem: with its neighbours in --tree, or else with "
            "its neighbourhood as binaries.",
        ),
    ] = None
    price: Annotated[
        float | None,
        typer.Option(min=0, show_default="0", help="What each neighbour costs in --subproblem."),
    ] = None

    def check(self, *, blocks: bool) -> None:
        """Refuse an unknown formulation, and options that do not go together or with --dec."""
        from treegames.compare.contenders import SEPARABILITY_MODELS
        from treegames.models.parts.formulation import LINKS, Formulation

        special = self.formulation in ("phase1", *SEPARABILITY_MODELS)
        if blocks and (special or self.player is not None):
            raise InputError("--dec is for the whole problem and for --tree")
        if special and self != ModelOptions(formulation=self.formulation):
            raise InputError(f"{self.formulation} takes no --tighten, --tree or --subproblem")
        if self.tree is not None and (self.formulation or self.tighten is not None):
            raise InputError("on a given --tree the model is a QP, with no formulation or cuts")
        if self.price is not None and (self.player is None or self.tree is not None):
            raise InputError("--price needs --subproblem, without --tree")
        if not math.isfinite(self.price or 0):
            raise InputError(f"the price must be a finite number, not {self.price}")
        if self.player is not None and (
            self.tighten is not None or self.formulation not in (None, *LINKS)
        ):
            raise InputError(f"--subproblem takes no --tighten, and only {', '.join(LINKS)}")
        if not special:
            Formulation.parse(self.formulation)

    def build(self, problem: "Problem") -> "ChoiceModel | FixedTreeModel | LocalModel":
        """The model that these options pick."""
        import numpy as np

        from treegames.core.arrays import neighbourhoods
        from treegames.core.positions import index_edges
        from treegames.decomposition.phase1_milp import score_all_neighbourhoods
        from treegames.instances.graphs.named_edges import read_edges
        from treegames.models import FixedTreeModel, Formulation, TreeModel
        from treegames.models.local import LocalModel, NeighbourhoodModel
        from treegames.models.phase1 import Phase1Model

        if self.formulation == "phase1":
            return Phase1Model(problem, score_all_neighbourhoods(problem), "multiflow")
        if self.tree is not None:
            roster = problem.data.roster
            tree = index_edges(roster, read_edges(self.tree))
            if flaw := problem.trees.flaw(tree):
                raise InputError(f"{self.tree} is not an allowed tree: {flaw}")
            if self.player is None:
                return FixedTreeModel(problem, tree)
            player = roster.index(self.player)
            return LocalModel(problem, player, neighbourhoods(len(roster), tree)[player])
        formulation = Formulation.parse(self.formulation)
        if self.player is not None:
            choice = NeighbourhoodModel(problem, self.player, formulation.link)
            choice.set_prices(np.full(problem.n_players, self.price or 0.0))
            return choice
        model = TreeModel(problem, formulation)
        if self.tighten is not None:
            _tighten(model, self.tighten)
        return model


def _tighten(model: "TreeModel", seconds: float) -> None:
    from treegames.core.monitor import Monitor
    from treegames.decomposition.mip import tighten

    with console.showing_progress() as on_progress:
        monitor = Monitor(seconds, on_progress)
        enough = tighten(model, monitor=monitor)
    if monitor.interrupted:
        raise KeyboardInterrupt
    if enough:
        console.note("The cuts that were found give the true optimum.")
    else:
        console.note("The time was too short to find all the cuts that the true optimum needs.")

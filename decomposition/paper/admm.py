"""Phase 2 of Algorithm 1: consensus ADMM on a fixed tree."""

import itertools
import math
from collections.abc import Iterable

import numpy as np

from treegames.core.arrays import Edge, Floats, Tree, neighbourhoods
from treegames.core.game import Game
from treegames.core.monitor import Stopped
from treegames.core.subproblems import Coupling, feature_scales
from treegames.decomposition.paper.players import Players
from treegames.decomposition.paper.settings import PaperSettings
from treegames.result import Details


def _norm(tables: Iterable[Floats]) -> float:
    return math.sqrt(sum(np.vdot(table, table) for table in tables))


def fit_by_admm(players: Players, tree: Tree, settings: PaperSettings) -> tuple[Game, Details]:
    """Let neighbours agree on their edges' tables; return the consensus game and every round.

    A round's `disagreement` is the paper's Σ_{i≠j} ‖θ_ij − θ_jiᵀ‖. Its `primal` and `dual`
    residuals are ‖θ − u‖ and ρ‖u − previous u‖, relative to the size of θ and the multipliers.

    A large feature has tiny parameters, which neither ρ nor ε would notice. So the tables here are
    θ times their features' `scales`.
    """
    problem, data, rho = players.problem, players.problem.data, settings.rho
    scales, counts = feature_scales(data.edge_features), data.roster.counts
    around = neighbourhoods(problem.n_players, tree)
    couplings: list[Coupling | None] = [None] * len(around)  # the first solve is uncoupled
    nodes = [np.zeros((count, data.node_features.shape[-1])) for count in counts]
    centres = {(i, j): np.zeros((counts[i], counts[j], len(scales))) for i, j in tree}
    multipliers: dict[Edge, Floats] = {}
    rounds, ended_by = [], None
    for number in itertools.count():
        try:
            solutions = players.solve(zip(around, couplings, strict=True))
        except Stopped:
            break
        nodes = [solution.node for solution in solutions]
        copies = {
            (i, j): table * scales
            for i, solution in enumerate(solutions)
            for j, table in zip(around[i], solution.edges, strict=True)
        }
        previous = centres
        centres = {(i, j): (copies[i, j] + copies[j, i].swapaxes(0, 1)) / 2 for i, j in copies}
        errors = {edge: copies[edge] - centres[edge] for edge in copies}
        multipliers = {edge: multipliers.get(edge, 0) + rho * errors[edge] for edge in copies}
        if number:
            # The margin is a floor on the scale, for the case that the optimum is all zero.
            scale = max(_norm(copies.values()), _norm(multipliers.values()), problem.margin)
            disagreement = sum(2 * _norm([error]) for error in errors.values())
            primal = _norm(errors.values()) / scale
            dual = rho * _norm(centres[edge] - previous[edge] for edge in copies) / scale
            rounds.append({"disagreement": disagreement, "primal": primal, "dual": dual})
            players.monitor.report("phase 2 round", number)
            if settings.admm_tolerance is None:
                ended_by = "epsilon" if disagreement < settings.epsilon else None
            elif max(primal, dual) <= settings.admm_tolerance:
                ended_by = "admm_tolerance"
        if ended_by or number >= settings.max_admm_rounds or players.monitor.stop:
            break
        couplings = [
            Coupling(
                [multipliers[i, j] * scales for j in around[i]],
                [centres[i, j] / scales for j in around[i]],
                rho * scales**2,
                solution.warm_start,
            )
            for i, solution in enumerate(solutions)
        ]
    game = Game.for_data(data, tree, nodes, [centres[edge] / scales for edge in tree])
    return game, Details(phase2_rounds=rounds, phase2_ended_by=ended_by or "a limit")

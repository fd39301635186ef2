"""What the rows say about each edge. A tree must join everybody, whether they support it or not."""

from dataclasses import asdict, dataclass

import numpy as np
from scipy.special import chdtrc

from treegames.analysis.fit.realism import traits
from treegames.analysis.fit.scores import Count, Share, player_fit
from treegames.analysis.labels import align
from treegames.core.arrays import Floats
from treegames.core.data.observations import MISSING, Observations
from treegames.core.files import Json
from treegames.core.game import Game

FEWEST_SHARED_ROWS = 10
SIGNIFICANCE = 0.05
BY_CHANCE = "could be chance"


@dataclass(frozen=True)
class EdgeEvidence:
    """The rows behind an edge.

    Attributes
    ----------
    shared_rows
        How many show both players. A whole-number weight counts as that many rows.
    agreement
        The weighted share of those in which they chose alike. None if there are none, or if the
        players have different strategies.
    caveat
        Why these rows do not support the edge, if they do not.
    """

    players: tuple[str, str]
    shared_rows: Count
    agreement: Share | None
    caveat: str | None


def edge_evidence(game: Game, data: Observations) -> list[EdgeEvidence]:
    """The evidence for each of a game's edges, in their order."""
    data = align(game.roster, data)
    repeats = data.weights if (data.weights % 1 == 0).all() else data.weights > 0
    found = []
    for (i, j), players in zip(game.tree, game.edges, strict=True):
        first, second = data.actions[:, i], data.actions[:, j]
        shared = (first != MISSING) & (second != MISSING)
        joint = np.zeros(game.roster.counts[[i, j]])
        np.add.at(joint, (first[shared], second[shared]), data.weights[shared])
        rows = int(repeats[shared].sum())
        can_agree = rows and game.roster.share_strategies(i, j)
        agreement = float(joint.trace() / joint.sum()) if can_agree else None
        caveat = _caveat(joint, rows, has_context=bool(data.context.parts()))
        found.append(EdgeEvidence(players, rows, agreement, caveat))
    return found


def describe(game: Game, data: Observations) -> Json:
    """What a result's details say about the rows learned from, so that they need not travel."""
    edges = [asdict(edge) | {"players": list(edge.players)} for edge in edge_evidence(game, data)]
    fits = list(map(asdict, player_fit(game, data)))
    return {"player_fit": fits, "traits": asdict(traits(data)), "edge_evidence": edges}


def _caveat(joint: Floats, rows: int, has_context: bool) -> str | None:
    if rows < FEWEST_SHARED_ROWS:
        return "too few shared rows"
    joint = joint[joint.any(axis=1)][:, joint.any(axis=0)] / joint.sum()
    if min(joint.shape) == 1:
        return "one player never varies"
    if has_context:  # which can hide a dependence from the plain counts
        return None
    # This is Pearson's test of independence.
    expected = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    statistic = rows * ((joint - expected) ** 2 / expected).sum()
    freedom = (joint.shape[0] - 1) * (joint.shape[1] - 1)
    return BY_CHANCE if chdtrc(freedom, statistic) > SIGNIFICANCE else None

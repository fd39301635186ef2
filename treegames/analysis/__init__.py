"""Questions to ask of a game: equilibria, dynamics, influence, predictions, scores and exports.

Start with `situation`, the payoff tables that every question reads.
"""

from treegames.analysis.export import edge_table, export_game
from treegames.analysis.fit.evidence import EdgeEvidence, edge_evidence
from treegames.analysis.fit.prediction import Maximum, Prediction, maximise_potential, predict
from treegames.analysis.fit.realism import Realism, Traits, realism, traits
from treegames.analysis.fit.scores import PlayerFit, Scores, player_fit, score
from treegames.analysis.influence.most_influential import Influence, most_influential
from treegames.analysis.influence.what_if import Move, Response, Tally, WhatIf, what_if
from treegames.analysis.nash.counting import Equilibria, equilibria
from treegames.analysis.nash.dynamics import (
    Deviation,
    Outcomes,
    ProfileCheck,
    check_profile,
    sample_dynamics,
)

__all__ = [
    "Deviation",
    "EdgeEvidence",
    "Equilibria",
    "Influence",
    "Maximum",
    "Move",
    "Outcomes",
    "PlayerFit",
    "Prediction",
    "ProfileCheck",
    "Realism",
    "Response",
    "Scores",
    "Tally",
    "Traits",
    "WhatIf",
    "check_profile",
    "edge_evidence",
    "edge_table",
    "equilibria",
    "export_game",
    "maximise_potential",
    "most_influential",
    "player_fit",
    "predict",
    "realism",
    "sample_dynamics",
    "score",
    "traits",
    "what_if",
]

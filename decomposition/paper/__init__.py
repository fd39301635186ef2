"""Algorithm 1 of Garg and Jaakkola.

Start with `algorithm`: `phase1` picks the tree by dual decomposition, and `admm` ties the
parameters together. `players` solves the subproblems of both, and `settings` has the step rules.
"""

from treegames.decomposition.paper.algorithm import run_algorithm_1
from treegames.decomposition.paper.settings import PaperSettings, Phase1State

__all__ = ["PaperSettings", "Phase1State", "run_algorithm_1"]

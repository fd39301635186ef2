"""Fair, repeatable comparisons of methods, formulations and solvers."""

from treegames.compare.campaign import Campaign, run_campaign
from treegames.compare.campaign_file import read_campaign
from treegames.compare.comparison import Comparison
from treegames.compare.contenders import Grid, Limits
from treegames.compare.convex import FixedTree, LocalSubproblems, Subproblem
from treegames.compare.learning import Learning
from treegames.compare.separability import Separability
from treegames.compare.suites import suite_tasks

__all__ = [
    "Campaign",
    "Comparison",
    "FixedTree",
    "Grid",
    "Learning",
    "Limits",
    "LocalSubproblems",
    "Separability",
    "Subproblem",
    "read_campaign",
    "run_campaign",
    "suite_tasks",
]

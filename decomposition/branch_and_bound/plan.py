"""How far the methods `search`, `exact` and `auto` go, and how they manage their nodes."""

import math
from concurrent.futures import Executor
from dataclasses import dataclass

from treegames.core.arrays import Tree
from treegames.core.errors import InputError, require_choice
from treegames.core.files import PathLike
from treegames.core.methods import RELAXATIONS
from treegames.core.tuning import Parameters, within


@dataclass(frozen=True, kw_only=True)
class SearchParameters(Parameters):
    """Tuning of the branch and bound, whichever bound it runs on."""

    node_bytes: int = within(768 * 2**20, 0, 2**50)
    """The memory for open nodes. Past it, they lose their warm starts or go depth first."""
    seconds_between_saves: float = within(60.0, 0, 1e9)
    """How often a search with a file to resume from is saved."""
    saving_share: float = within(0.05, 1e-3, 1e3)
    """Saves grow rarer where they would take more than this share of the time."""
    seconds_a_task: float = within(10.0, 1e-3, 1e6)
    """The longest that a worker searches before it reports back."""
    nodes_a_worker: int = within(2, 1, 10**6)
    """How many nodes must be open for each worker before any are sent."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a run is asked to do.

    Attributes
    ----------
    prove
        Whether to branch and bound after the search.
    effort
        Scales the work on the root and in the search; 0 is one quick pass.
    start
        A tree to begin with.
    resume
        Where the open search is saved, and taken up from.
    executor
        Where subtrees are searched, if not in this process.
    target
        A bound, in the objective's units, past which nothing need be proved.
    """

    prove: bool = True
    effort: float = 1.0
    gap: float = 1e-6
    top: int = 1
    seed: int = 0
    threads: int = 1
    start: Tree | None = None
    certificate: PathLike | None = None
    relaxation: str = "auto"
    resume: PathLike | None = None
    executor: Executor | None = None
    target: float = math.inf

    def __post_init__(self) -> None:
        require_choice("relaxation", self.relaxation, RELAXATIONS)
        for name, value, least, most in (
            ("effort", self.effort, 0, 1000),
            ("the gap", self.gap, 0, 1),
            ("the number of top trees", self.top, 1, 10_000),
            ("the seed", self.seed, 0, 2**32 - 1),
            ("the number of jobs", self.threads, 1, 4096),
        ):
            if not least <= value <= most:
                raise InputError(f"{name} must be from {least} to {most:,}, not {value}")

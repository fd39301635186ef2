"""Seeded hardness cases with known answers, and the named suites of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

import networkx as nx
import numpy as np

from treegames.core.errors import InputError, require_choice
from treegames.core.limits import check_limit
from treegames.instances.graphs.base import Graph, numbered_graph
from treegames.instances.instance_file import Instance
from treegames.reductions.constructions import check_size, reduce_graph
from treegames.reductions.families import FAMILIES, SMALL_FAMILIES, AnyGraph
from treegames.reductions.spanning_trees import is_witness

SMALLEST_SIZE = 6
LARGEST_DEGREE = 100
MAX_CASES = 10_000


@dataclass(frozen=True)
class Recipe:
    """All that a case depends on. `size` is the number of vertices aimed at."""

    family: str
    size: int
    answer: bool
    degree: int = 2
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("family", self.family, FAMILIES)
        if self.answer not in FAMILIES[self.family].answers:
            raise InputError(f"the {self.family} family has no {_word(self.answer)}-instances")
        for what, least in (("size", SMALLEST_SIZE), ("degree", 2), ("seed", 0)):
            value = vars(self)[what]
            if not isinstance(value, Integral) or int(value) < least:
                raise InputError(f"the {what} must be a whole number from {least}, not {value!r}")
        check_size(self.size)
        check_limit("neighbours for one vertex", self.degree, LARGEST_DEGREE)

    @property
    def series(self) -> str:
        """What the recipes that differ only in size and seed share."""
        return f"{self.family}-d{self.degree}-{_word(self.answer)}"

    def build(self) -> "Case":
        """Draw the graph, and shuffle its vertices so that their order gives nothing away."""
        rng = np.random.default_rng([self.seed, self.size, self.degree, self.answer])
        known = FAMILIES[self.family].build(self.size, self.degree, self.answer, rng)
        numbers = dict(
            zip(known.graph, (rng.permutation(len(known.graph)) + 1).tolist(), strict=True)
        )

        def shuffled(graph: AnyGraph) -> Graph:
            edges = sorted(sorted((numbers[u], numbers[v])) for u, v in graph.edges)
            result = numbered_graph(len(numbers))
            result.add_edges_from((str(u), str(v)) for u, v in edges)
            return result

        graph = shuffled(known.graph)
        witness = None if known.witness is None else shuffled(known.witness)
        assert witness is None or is_witness(graph, self.degree, witness)
        return Case(self, graph, witness, known.reason)


@dataclass(frozen=True)
class OwnGraph:
    """What stands for the recipe of a graph from a file. Its `answer` is None if it is unknown."""

    name: str
    degree: int
    answer: bool | None
    family: str = "own"


@dataclass(frozen=True)
class Case:
    """A graph and its answer, with a `witness` tree for a yes, and always a `reason`."""

    recipe: Recipe | OwnGraph
    graph: Graph
    witness: "nx.Graph[str] | None"
    reason: str

    @property
    def name(self) -> str:
        """Such as "snark-n31-d2-no-s0", from the true number of vertices."""
        if isinstance(self.recipe, OwnGraph):
            return f"{self.recipe.name}-d{self.degree}"
        answer, seed = _word(self.recipe.answer), self.recipe.seed
        return f"{self.family}-n{len(self.graph)}-d{self.degree}-{answer}-s{seed}"

    @property
    def family(self) -> str:
        """The family's name."""
        return self.recipe.family

    @property
    def degree(self) -> int:
        """The degree bound."""
        return self.recipe.degree

    @property
    def answer(self) -> bool | None:
        """Whether the instance is separable; None if that is unknown."""
        return self.recipe.answer

    def instance(self, construction: str = "complete") -> Instance:
        """The reduced instance, which holds neither the answer nor the witness."""
        return reduce_graph(self.graph, self.degree, construction=construction)


def _word(answer: bool) -> str:
    return "yes" if answer else "no"


def family_suite(
    families: Iterable[str],
    sizes: Iterable[int],
    *,
    degree: int = 2,
    answer: bool | None = None,
    count: int = 1,
    seed: int = 0,
) -> list[Case]:
    """`count` cases for each family, size and answer, with the seeds from `seed` up.

    By default each family gives every answer that it has. Sizes that a family rounds to the same
    number of vertices give one case.
    """
    families, sizes = list(families), list(sizes)
    for family in families:
        require_choice("family", family, FAMILIES)
    kinds = [(f, own) for f in families for own in FAMILIES[f].answers if answer in (None, own)]
    if not kinds:
        raise InputError(f"none of these families has {_word(bool(answer))}-instances")
    check_limit("cases", len(kinds) * len(sizes) * count, MAX_CASES)
    recipes = [
        Recipe(family, size, own, degree, seed + repeat)
        for family, own in kinds
        for size in sizes
        for repeat in range(count)
    ]
    return list({case.name: case for case in map(Recipe.build, recipes)}.values())


LADDER = (
    (("planted", 8), ("bipartite", 8)),
    (("planted", 30), ("petersen", 25)),
    (("petersen", 57), ("snark", 39)),
    (("planted", 200), ("snark", 47)),
    (("planted", 350), ("snark", 55)),
    (("petersen", 141), ("snark", 87)),
    (("necklace", 700), ("snark", 135)),
)
"""For each level, the family and size of its yes-instance and of its no-instance."""

SUITES = ("small", "ladder")
"""The names that `named_suite` takes."""


def named_suite(name: str, seed: int = 0) -> list[Case]:
    """The cases of a named suite.

    "small" has every family and answer that comes at about 12 vertices. "ladder" has a yes and a
    no at each level, from trivial to beyond a minute of CP-SAT on the graph itself.
    """
    require_choice("suite", name, SUITES)
    if name == "small":
        return family_suite(SMALL_FAMILIES, [12], seed=seed)
    return [
        Recipe(family, size, answer, seed=seed).build()
        for level in LADDER
        for (family, size), answer in zip(level, (True, False), strict=True)
    ]

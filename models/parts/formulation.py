"""A formulation of the whole problem is two choices: the tree part, and the link."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from treegames.core.errors import InputError, require_choice
from treegames.models.bridge import SOLVERS, Solver, UnsupportedError
from treegames.models.bridge.backend import Model
from treegames.models.parts import links, spanning


@dataclass(frozen=True)
class TreePart:
    """How to add a spanning tree, and its non-zeros per edge, given the number of players."""

    add: Callable[[Model, int], object]
    terms_per_edge: Callable[[int], int]


TREE_PARTS = {
    "flow": TreePart(spanning.single_flow, lambda n: 8),
    "multiflow": TreePart(spanning.multi_commodity_flow, lambda n: 8 * n),
    "mtz": TreePart(spanning.miller_tucker_zemlin, lambda n: 13),
    "subtour": TreePart(spanning.SubtourCuts, lambda n: 1),
}
LINKS = {"big-m": links.Link, "cones": links.PerspectiveCones, "cuts": links.PerspectiveCuts}


@dataclass(frozen=True)
class Formulation:
    """How the whole problem is written as one MIP. Its name is "TREE+LINK[+sparse]".

    Attributes
    ----------
    tree
        "flow" (single flow), "multiflow" (directed multi-commodity flow), "mtz"
        (Miller–Tucker–Zemlin) or "subtour" (cuts added on demand).
    link
        "big-m", "cones" (perspective cones) or "cuts" (perspective cuts added on demand).
    sparse
        Whether each row's payoffs are written as a change to a similar row's. That takes more
        variables, but far fewer non-zeros where there are many players.
    """

    tree: str = "multiflow"
    link: str = "big-m"
    sparse: bool = False

    def __post_init__(self) -> None:
        require_choice("tree part", self.tree, TREE_PARTS)
        require_choice("link", self.link, LINKS)

    @classmethod
    def parse(
        cls, name: "Formulation | str | None", solver: Solver | str | None = None
    ) -> "Formulation":
        """The formulation of this name. Parts that it leaves out get the default for `solver`.

        Raises
        ------
        UnsupportedError
            If `solver` is given and cannot take the formulation.
        """
        solver = None if solver is None else Solver.of(solver)
        formulation = cls()
        if solver is not None and not (solver.name in SOLVERS and formulation.suits(solver)):
            formulation = replace(formulation, link="cuts")  # the one that any solver takes
        if isinstance(name, Formulation):
            formulation = name
        elif name is not None:
            formulation = replace(formulation, **_parts(name))
        if solver is not None and not formulation.suits(solver):
            raise formulation._refusal(solver)
        return formulation

    @classmethod
    def all(cls) -> list["Formulation"]:
        """Every pairing of a tree part with a link."""
        return [cls(tree, link) for tree in TREE_PARTS for link in LINKS]

    @property
    def name(self) -> str:
        """The name that `parse` reads."""
        return f"{self.tree}+{self.link}{'+sparse' * self.sparse}"

    def suits(self, solver: Solver | str) -> bool:
        """Whether the solver takes this kind of model."""
        return LINKS[self.link].needs in Solver.of(solver).kinds

    def _refusal(self, solver: Solver) -> UnsupportedError:
        linear = replace(self, link="cuts")
        remedy = f"{linear} on {solver.name if linear.suits(solver) else 'highs'}"
        if self != linear:
            remedy += f", or {self} on scip or gurobi"
        lacks = LINKS[self.link].needs.value
        return UnsupportedError(f"{solver.name} takes no {lacks}, so not {self}; use {remedy}")

    def __str__(self) -> str:
        return self.name


def _parts(name: str) -> dict[str, Any]:
    words = [word.strip() for word in name.lower().split("+")]
    kinds = dict.fromkeys(TREE_PARTS, "tree") | dict.fromkeys(LINKS, "link") | {"sparse": "sparse"}
    parts = {kinds[word]: word == "sparse" or word for word in words if word in kinds}
    if len(parts) != len(words):
        raise InputError(
            f"unknown formulation {name!r}; write TREE+LINK, with a tree part from "
            f"{', '.join(TREE_PARTS)} and a link from {', '.join(LINKS)}, and +sparse if you wish"
        )
    return parts

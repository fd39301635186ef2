"""How each instance of the library was made. Add new names here; never change an old one."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from treegames import Context, EdgeLimit, EdgeRules, Observations, Problem, Roster
from treegames.core.data.observations import MISSING
from treegames.instances import Instance, generate_synthetic
from treegames.instances.library.record import follow_recipe
from treegames.reductions.suites import LADDER, Recipe, named_suite


@dataclass(frozen=True)
class Design:
    """A named instance. It may be reduced from a `graph`, or be a real table with a `recipe`."""

    name: str
    task: str
    family: str
    origin: str
    build: Callable[[], Instance]
    graph: Recipe | None = None
    recipe: dict | None = None


def spatial_votes(
    players: int,
    rows: int,
    seed: int = 0,
    *,
    strategies: int = 2,
    absent: float = 0.0,
    context: bool = False,
) -> Observations:
    """Choices on an ordered scale, from a noisy spatial model with two dimensions.

    Players are absent at rates of their own, `absent` on average. With `context`, each sees a
    rough reading of the row's first dimension.
    """
    entropy = [players, rows, strategies, round(100 * absent), context]
    rng = np.random.default_rng([*entropy, seed] if seed else entropy)
    ideal_points = rng.normal(size=(players, 2)) * (1.0, 0.5)
    issues = rng.normal(size=(rows, 2))
    leaning = issues @ ideal_points.T + rng.normal(0, 0.5, (rows, 1))
    leaning += rng.normal(0, 0.3, leaning.shape)
    actions = np.digitize(leaning, np.quantile(leaning, np.arange(1, strategies) / strategies))
    actions[rng.random(actions.shape) < rng.uniform(0, 2 * absent, players)] = MISSING
    readings = np.round(issues[:, :1] + rng.normal(0, 1, actions.shape), 1)
    features = np.stack([np.ones_like(readings), readings], axis=2) if context else None
    roster = Roster([f"p{i}" for i in range(players)], [range(strategies)] * players)
    return Observations(roster, actions, context=Context(node_features=features))


def noisy_equilibria(players: int, rows: int, seed: int) -> Observations:
    """Equilibria of a random tree game under shocks that are not observed, with 5% misrecorded."""
    drawn = generate_synthetic(players, rows, "random", seed, context_range=1, margin=0).data
    is_flipped = np.random.default_rng([players, rows, seed]).random(drawn.actions.shape) < 0.05
    return Observations(drawn.roster, drawn.actions ^ is_flipped)


def clean_equilibria(players: int, rows: int, seed: int) -> Observations:
    """The first equilibria that keep the margin, with their contexts. One slack can cover them."""
    drawn = generate_synthetic(players, 20 * rows, "random", seed, context_range=2).data
    return drawn.take_rows(range(rows))


def with_side_constraints(data: Observations) -> dict:
    """Three leaves, and at least a fifth of the edges between those who mostly disagree with p0."""
    n, names = data.n_players, data.players
    sides = (data.actions == data.actions[:, :1]).mean(axis=0) > 0.5
    across = [(names[i], names[j]) for i, j in combinations(range(n), 2) if sides[i] != sides[j]]
    limit = EdgeLimit(across, at_least=max(n // 5, 2))
    return {"rules": EdgeRules(degrees=dict.fromkeys(names[:3], 1), limits=[limit]).to_json()}


@dataclass(frozen=True)
class Family:
    """Generated tables. A size is players x rows, and `-s2` after it gives another seed."""

    origin: str
    sizes: str
    draw: Callable[..., Observations] = spatial_votes
    settings: Callable[[Observations], dict] = lambda _: {}

    def build(self, size: str) -> Instance:
        data = self.draw(*map(int, re.findall(r"\d+", size)))
        return Instance(data, Problem.from_settings(data, self.settings(data)).settings)


def _seeds(*sizes: str) -> str:
    return " ".join(f"{size}-s{seed}" for size in sizes for seed in (1, 2, 3))


_SPATIAL = "a noisy spatial model, with"
_FAMILIES = {
    "noisy": Family(
        f"{_SPATIAL} two strategies",
        "4x20 5x30 6x60 7x40 10x100 6x200 10x200 14x200 20x200 20x200-s1 20x200-s2 "
        f"{_seeds('25x200', '30x200', '40x200', '60x200')} 40x300 100x500 300x800",
    ),
    "strategies3": Family(
        f"{_SPATIAL} three strategies", "5x30 12x120 50x300", partial(spatial_votes, strategies=3)
    ),
    "strategies5": Family(
        f"{_SPATIAL} five strategies", "5x20 10x100 60x400", partial(spatial_votes, strategies=5)
    ),
    "absences": Family(
        f"{_SPATIAL} 20% absent", "5x40 6x40 16x150 120x500", partial(spatial_votes, absent=0.2)
    ),
    "contexts": Family(
        f"{_SPATIAL} a feature for each player",
        "5x30 6x30 14x120 90x400",
        partial(spatial_votes, context=True),
    ),
    "large-c": Family(
        f"{_SPATIAL} C = 1,000", "5x40 6x30 16x200 100x400", settings=lambda _: {"C": 1000.0}
    ),
    "capped": Family(
        f"{_SPATIAL} degrees up to 2",
        "5x50 6x50 18x160 110x500",
        settings=lambda _: {"rules": {"max_degree": 2}},
    ),
    "attractive": Family(
        f"{_SPATIAL} edges that must reward agreement",
        _seeds("6x40", "20x150"),
        settings=lambda _: {"attractive": True},
    ),
    "limits": Family(
        f"{_SPATIAL} three named leaves and a least number of edges between two blocs",
        _seeds("6x40", "16x150"),
        settings=with_side_constraints,
    ),
    "equilibria": Family(
        "noisy equilibria of a planted tree game",
        _seeds("6x100", "20x100", "30x100"),
        noisy_equilibria,
    ),
    "shared": Family(
        "equilibria of a planted tree game, with contexts and one slack for each player",
        _seeds("6x30", "12x30"),
        clean_equilibria,
        lambda _: {"slack": "shared"},
    ),
}

_PLANTED = [
    Recipe("planted", 6, True),
    Recipe("bipartite", 6, False),
    Recipe("planted", 8, True, degree=3),
    Recipe("snark", 87, False),
    Recipe("petersen", 141, True),
    Recipe("planted", 300, True, degree=3),
]

_SEPARABILITY = [
    *(Recipe(*rung, at == 0) for level in LADDER for at, rung in enumerate(level)),
    *(Recipe(family, 12, answer) for family in ("snark", "grid") for answer in (True, False)),
    *(Recipe("snark", size, True) for size in (40, 100, 200)),
    *(Recipe("grid", size, True) for size in (49, 121)),
    *(Recipe("separator", size, False) for size in (12, 20)),
    *(Recipe("bipartite", size, True) for size in (12, 40)),
    *(Recipe("planted", size, True) for size in (60, 100)),
    Recipe("grid", 25, False),
    Recipe("petersen", 501, True),
    *(Recipe("snark", size, False) for size in (103, 119, 167, 199)),
    *(Recipe("petersen", size, False) for size in (205, 301)),
    *(Recipe("necklace", size, True) for size in (800, 900)),
]

SUITES = {
    "quick": [f"noisy-{size}" for size in ("4x20", "5x30", "6x60", "7x40")],
    "exact": [f"noisy-{players}x200" for players in (6, 10, 14, 20)],
    "hardness": [
        *("planted-n8-d2-yes", "separator-n12-d2-no", "snark-n12-d2-yes", "snark-n15-d2-no"),
        *("grid-n15-d2-yes", "grid-n18-d2-no", "bipartite-n13-d2-yes", "bipartite-n10-d2-no"),
        "petersen-n25-d2-no",
    ],
    "hardness-ladder": [case.name.removesuffix("-s0") for case in named_suite("ladder")],
}

_COURT = {
    "publisher": "the Supreme Court Database (http://scdb.wustl.edu)",
    "file": "SCDB_2023_01_justiceCentered_Citation.csv.zip",
    "read": {
        "term": "2013",
        "players": "Alito,Breyer,Ginsburg,Kennedy,Roberts,Scalia,Thomas",
        "absent": "drop",
        "drop_unanimous": True,
    },
    "keep": None,
}
_SENATE = {
    "publisher": "Voteview (https://voteview.com/data)",
    "file": "sen110kh.ord",
    "read": {},
    "keep": None,
}
_THIRTY = {
    "rolls": "443-657",
    "full_term": True,
    "first": 30,
    "drop_unanimous": True,
    "absent": "no",
}
_REAL = {
    "court-2013": ("court", "seven justices' split rulings in the 2013 term", _COURT),
    **{
        f"senate-{n}": (
            "senate",
            f"the first {n} senators in session 2 of the 110th Congress",
            _SENATE | {"read": _THIRTY, "keep": n},
        )
        for n in (8, 12, 16, 20, 30)
    },
    "chamber-senate-110": ("chamber", "the whole 110th Senate", _SENATE),
    "chamber-house-110": ("chamber", "the whole 110th House", _SENATE | {"file": "hou110kh.ord"}),
}


def _real_instance(name: str, recipe: dict) -> Instance:
    folder = os.environ.get("TREEGAMES_DATA")
    source = next(Path(folder).rglob(recipe["file"]), None) if folder else None
    if source is None:
        sys.exit(f"Set TREEGAMES_DATA to a folder that holds {recipe['file']}.")
    return follow_recipe(name, recipe, source)


def _reduced(recipe: Recipe, task: str) -> Design:
    case = recipe.build()
    graph = case.name.removesuffix("-s0")
    if task == "learning":
        name, family, construction = f"reduced-{graph}", "reduced", "learning"
    else:
        name, family, construction = graph, case.family, "complete"
    origin = f"the {construction} construction on a graph of the family {case.family}"
    return Design(name, task, family, origin, partial(case.instance, construction), recipe)


def designs() -> Iterator[Design]:
    """All instances, in the order of the catalogue."""
    for name, family in _FAMILIES.items():
        for size in family.sizes.split():
            build = partial(family.build, size)
            yield Design(f"{name}-{size}", "learning", name, family.origin, build)
    yield from (_reduced(recipe, "learning") for recipe in _PLANTED)
    yield from (_reduced(recipe, "separability") for recipe in _SEPARABILITY)
    for name, (family, origin, recipe) in _REAL.items():
        build = partial(_real_instance, name, recipe)
        yield Design(name, "learning", family, origin, build, recipe=recipe)

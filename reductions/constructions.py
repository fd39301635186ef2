"""From a bounded-degree spanning tree question to a learning instance, and back.

docs/hardness-construction.md proves the complete construction, and numbers its rows as here.
"""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import networkx as nx
import numpy as np

from treegames.core.data.context import Context
from treegames.core.data.observations import Observations
from treegames.core.data.roster import Roster
from treegames.core.errors import InputError, require_choice
from treegames.core.game import Game
from treegames.core.limits import MAX_STRATEGIES, check_limit
from treegames.core.positions import index_edges
from treegames.core.rules import EdgeRules
from treegames.instances.graphs.base import Graph
from treegames.instances.graphs.reading import simple_graph
from treegames.instances.instance_file import Instance
from treegames.proofs.separability.exact_game import (
    ExactGame,
    check_game_size,
    check_separation,
)
from treegames.reductions.learning import AGREEMENT, learning_flaw, learning_instance

CONSTRUCTIONS = ("complete", "paper", "learning")

MAX_VERTICES = 2_000
MAX_DEGREE = 1_000_000

MARGIN = 1.0
"""Of a complete instance. With it every stored number is whole, so no tight row is rounded."""

_CHILD_TO_PARENT = np.array([[0, 0, 0], [0, 1, 1], [0, 0, 0]])


def reduce_graph(
    graph: "nx.Graph[Any]", degree: int, *, construction: str = "complete"
) -> Instance:
    """An instance that is separable just if `graph` has a spanning tree of degree ≤ `degree`.

    Parameters
    ----------
    graph
        Any networkx graph. Its vertices become the players, named by `str`.
    degree
        Any whole number. One that no tree can meet gives an instance that is not separable.
    construction
        "complete" has 3 strategies and 5n + 2 rows, with free parameters and every pair allowed.
        "paper" is that of Garg and Jaakkola's supplement: n + 1 strategies, fixed parameters,
        margin 0, and the graph's edges as the only candidates.
        "learning" is for `learn` and not `separate`: its optimum is `learning_bound(graph, True)`
        just if there is such a tree.
    """
    require_choice("construction", construction, CONSTRUCTIONS)
    graph = simple_graph(graph)
    check_degree(degree)
    check_size(len(graph), construction)
    build = {
        "complete": _complete_instance,
        "paper": _paper_instance,
        "learning": learning_instance,
    }
    return build[construction](graph, int(degree))


def check_degree(degree: object) -> None:
    """Refuse a degree bound that is not a whole number of a sane size."""
    if not isinstance(degree, Integral) or abs(int(degree)) > MAX_DEGREE:
        raise InputError(f"the degree must be a whole number up to {MAX_DEGREE:,}, not {degree!r}")


def check_size(n: int, construction: str = "complete") -> None:
    """Refuse a graph whose instance would be too large to build."""
    if construction == "complete":
        size = f"{5 * n + 2:,} rows with {(5 * n + 2) * n * 3:,} biases"
        check_limit(f"vertices, which would make {size}", n, MAX_VERTICES)
    elif construction == "learning":
        check_limit("vertices", n, MAX_VERTICES)
    else:
        size = f"{n + 1:,} strategies and a table of {(n + 1) ** 2:,} entries"
        check_limit(f"vertices, which would make {size}", n, MAX_STRATEGIES - 1)


def _complete_instance(graph: Graph, degree: int) -> Instance:
    n = len(graph)
    player = np.arange(n)
    has_parent = player != 0
    alone = np.eye(n, dtype=np.int16)
    blocks = [
        np.zeros((1, n), dtype=np.int16),  # 1. all play 0
        alone,  # 2. i plays 1, the rest 0
        2 * alone,  # 2. i plays 2, the rest 0
        alone,  # 3. i plays 1, the rest 0
        1 - alone,  # 4. i plays 0, the rest 1
        2 - alone,  # 5. i plays 1, the rest 2
        np.ones((1, n), dtype=np.int16),  # 6. all play 1
    ]
    actions = np.vstack(blocks)

    # An action has the bias MARGIN, so a deviation with the bias c asks for a lead of c. No lead
    # in the intended game is below −n, so −2n switches a deviation off.
    lead = np.full((*actions.shape, 3), -2.0 * n)
    starts = np.cumsum([len(block) for block in blocks[:-1]])
    rest, undo_one, undo_two, edges, degrees, parents, children = np.split(lead, starts)
    rest[0, :, 1:] = 0
    undo_one[player, player, 0] = 0
    undo_two[player, player, 0] = 0
    edges[:, :, 1] = 0 - nx.to_numpy_array(graph)
    degrees[player, player, 1] = -np.clip(degree, -1, n - 1)
    parents[player, player, 0] = has_parent
    children[0, :, 2] = has_parent
    np.put_along_axis(lead, actions[..., np.newaxis], MARGIN, axis=2)

    data = Observations(Roster(graph, [range(3)] * n), actions, context=Context(bias=lead))
    return Instance(data, {"margin": MARGIN}, meta={"construction": "complete", "degree": degree})


def _paper_instance(graph: Graph, degree: int) -> Instance:
    n = len(graph)
    roster = Roster(graph, [range(1, n + 2)] * n)
    node = np.zeros(n + 1)
    node[n] = degree
    edge = np.full((n + 1, n + 1), -(float(n) ** 2))
    edge[n, :] = edge[:, n] = 1
    edge[n, n] = 0
    one_pair = [(0, 1)][: n - 1]  # its table stands for that of every allowed pair
    return Instance(
        Observations(roster, np.full((1, n), n)),
        {"margin": 0.0, "rules": EdgeRules(candidates=graph.edges).to_json()},
        Game(roster, one_pair, [node] * n, [edge] * len(one_pair)),
        {"construction": "paper", "degree": degree},
    )


def graph_of(instance: Instance) -> Graph:
    """The graph that a "complete" or "learning" instance was reduced from, read from its rows."""
    data, n, meta = instance.data, instance.data.n_players, instance.meta
    if _is_for_learning(instance):
        is_edge = data.bias[-n:, :, 0] == 2
    else:
        is_edge = data.bias[2 * n + 1 : 3 * n + 1, :, 1] == -1
    graph: Graph = nx.empty_graph(data.players)
    graph.add_edges_from((data.players[i], data.players[j]) for i, j in np.argwhere(is_edge))
    again = reduce_graph(graph, meta["degree"], construction=meta["construction"])
    if again.data.checksum != data.checksum:
        raise InputError("the instance's rows are not those of its construction")
    return graph


def tree_to_game(instance: Instance, tree: "nx.Graph[Any] | Iterable[Iterable[Any]]") -> Game:
    """The separating or optimal game that a spanning tree gives, for a reduced instance.

    Raises
    ------
    InputError
        If `tree` is not a spanning tree of the graph within the degree bound.
    """
    table = AGREEMENT if _is_for_learning(instance) else _CHILD_TO_PARENT
    roster, n = instance.data.roster, instance.data.n_players
    edges = index_edges(roster, tree.edges() if isinstance(tree, nx.Graph) else tree)
    if (fixed := instance.fixed_game) is not None:
        check_game_size((n + 1) ** 2 * len(edges))
        game = Game(roster, edges, fixed.node_potentials, fixed.edge_potentials * len(edges))
    else:
        forest: nx.Graph[int] = nx.empty_graph(n)
        forest.add_edges_from(edges)
        child_and_parent = [(child, parent) for parent, child in nx.bfs_edges(forest, 0)]
        if not len(child_and_parent) == len(edges) == n - 1:
            raise InputError(f"the {len(edges)} edges are not a tree on all {n} vertices")
        game = Game(roster, child_and_parent, np.zeros((n, len(table))), [table] * len(edges))
    if flaw := _flaw(instance, game):
        raise InputError(f"this is no spanning tree of the graph within the degree bound: {flaw}")
    return game


def game_to_tree(instance: Instance, game: Game | ExactGame) -> Graph:
    """The spanning tree in a separating or optimal game, for a reduced instance.

    Raises
    ------
    InputError
        If the game is not good enough for its tree to prove anything.
    """
    if flaw := _flaw(instance, game):
        fails = "solve" if _is_for_learning(instance) else "separate"
        raise InputError(f"the game does not {fails} the instance: {flaw}")
    players = instance.data.players
    tree: Graph = nx.empty_graph(players)
    tree.add_edges_from((players[i], players[j]) for i, j in game.tree)
    return tree


def _is_for_learning(instance: Instance) -> bool:
    """Whether the instance is of the learning construction. One of none is refused."""
    if (construction := instance.meta.get("construction")) not in CONSTRUCTIONS:
        raise InputError("this instance was not reduced from a graph")
    return bool(construction == "learning")


def _flaw(instance: Instance, game: Game | ExactGame) -> str | None:
    if not _is_for_learning(instance):
        return check_separation(instance, game)
    return learning_flaw(instance, game) if isinstance(game, Game) else "it comes from separate"

"""Hard instances with known answers, and the decision problem that they are hard for.

Start with `constructions`, from a graph to an instance; `learning` is the one with a known optimum.
`families` and `suites` supply graphs whose answer is known, and `separability` decides an instance.
"""

from treegames.instances.graphs.reading import read_graph
from treegames.proofs.separability.exact_game import ExactGame, check_separation
from treegames.proofs.separability.separation import Separation
from treegames.reductions.constructions import game_to_tree, graph_of, reduce_graph, tree_to_game
from treegames.reductions.learning import learning_bound
from treegames.reductions.manifest import SuiteEntry, read_manifest, write_suite
from treegames.reductions.own_graphs import graph_suite
from treegames.reductions.separability.decide import separate
from treegames.reductions.spanning_trees import bounded_degree_tree
from treegames.reductions.suites import SUITES, Case, family_suite, named_suite

__all__ = [
    "SUITES",
    "Case",
    "ExactGame",
    "Separation",
    "SuiteEntry",
    "bounded_degree_tree",
    "check_separation",
    "family_suite",
    "game_to_tree",
    "graph_of",
    "graph_suite",
    "learning_bound",
    "named_suite",
    "read_graph",
    "read_manifest",
    "reduce_graph",
    "separate",
    "tree_to_game",
    "write_suite",
]

"""Suites from one's own graphs, and the dynamic programme that settles the narrow ones."""

import networkx as nx
import pytest

from treegames import NoAnswerError
from treegames.compare import suite_tasks
from treegames.instances.graphs.reading import simple_graph
from treegames.reductions import bounded_degree_tree, graph_of, read_manifest, reduce_graph
from treegames.reductions.spanning_trees import is_witness


@pytest.mark.parametrize("degree", [0, 1, 2, 3])
def test_dynamic_programming_agrees_with_brute_force(degree):
    small = [graph for graph in nx.graph_atlas_g()[1:209] if len(graph.edges) <= 9]
    for graph in map(simple_graph, small):
        tree = bounded_degree_tree(graph, degree, method="dynamic")
        assert (tree is None) == (bounded_degree_tree(graph, degree, method="brute-force") is None)
        assert tree is None or is_witness(graph, degree, tree)


def test_a_wide_graph_is_given_up():
    with pytest.raises(NoAnswerError, match="too wide"):
        bounded_degree_tree(nx.complete_graph(30), 3, method="dynamic")


@pytest.mark.parametrize("construction", ["complete", "learning"])
def test_the_graph_is_read_back_from_its_instance(construction):
    graph = simple_graph(nx.gnm_random_graph(9, 14, seed=0))
    found = graph_of(reduce_graph(graph, 3, construction=construction))
    assert nx.utils.edges_equal(found.edges, graph.edges) and list(found) == list(graph)


@pytest.fixture
def graphs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "graphs").mkdir()
    nx.write_graphml(nx.petersen_graph(), folder / "petersen.graphml")
    (folder / "claw.csv").write_text(
        "source,target\nSão Paulo,b\nSão Paulo,c\nSão Paulo,d\n", "utf-8"
    )
    (folder / "README.txt").write_text("Two graphs\n")
    return folder


def test_a_folder_of_graphs_becomes_a_suite(run, graphs):
    done = run("generate", "hardness", "--graphs", "graphs", "-o", "suite")
    assert done.code == 0 and "README.txt" in done.err
    answers = {task.name: task.known for task in suite_tasks("suite")}
    assert answers == {"claw-d2": False, "petersen-d2": True}


def test_a_graph_that_is_not_settled_is_marked_unknown(run, graphs):
    options = [
        "--graphs",
        "graphs",
        "-o",
        "suite",
        "--time-limit",
        "0",
        "--construction",
        "learning",
    ]
    assert "unknown" in run("generate", "hardness", *options).out
    found = [(one.answer, one.optimum, one.lower_bound) for one in read_manifest("suite")]
    assert found == [(None, None, 3), (None, None, 33)]


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("claw.col", "-o suite", "both be named claw"),
        ("broken.col", "-o suite", "broken.col"),
        (".hidden", "-o suite --ladder", "takes only"),
        (".hidden", "-o graphs", "write it outside"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(run, graphs, file, options, message):
    (graphs / file).write_text("p edge 2 1\ne 1 7\n")
    done = run("generate", "hardness", "--graphs", "graphs", *options.split())
    assert done.code == 2 and message in done.err
    assert not list(graphs.parent.rglob("manifest.json"))

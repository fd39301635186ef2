import contextlib
import gzip
import io
import random
import unicodedata

import numpy as np
import pandas as pd
import pytest
from fuzzing import damaged_bytes
from structured_samples import BRACKETS, CONLLU, COSTS, ROLES, TABLE

from support import data_file
from treegames import InputError
from treegames.instances import DoubtError
from treegames.instances.labelled import read_costs, read_examples
from treegames.instances.labelled.example import Graphs
from treegames.structured import CRF


@pytest.fixture
def read(tmp_path):
    def read(content, reader=read_examples, **options):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return reader(path, **options)

    return read


def essence(corpus):
    graphs = Graphs.gather(corpus.X)
    parts = graphs.edges, graphs.weights, graphs.edge_features.data, graphs.features.data
    return corpus.labels, graphs.features.indices.tolist(), [part.tolist() for part in parts]


def written(method, **options):
    content = io.BytesIO()
    method(pd.read_csv(io.StringIO(TABLE)), content, **options)
    return content.getvalue()


def test_a_table_of_nodes(read):
    corpus = read(TABLE)
    assert (corpus.names, corpus.nodes) == (["a", "b"], [[1, 2, 3], [1, 2]])
    assert corpus.y == [["low", "high", "low"], ["high", "low"]]
    first, second = corpus.X
    assert first.features.tolist() == [[-1.5, 0], [2, 1], [-0.5, 1]]
    assert (first.edges.tolist(), second.edges.tolist()) == ([[0, 1], [0, 2]], [[1, 0]])
    assert (first.edge_features.tolist(), first.weights.tolist()) == ([[0.5], [2]], [1, 2, 1])


HEADER, *ROWS = TABLE.splitlines()
TABLE_FORMS = {
    "semicolons and decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "tabs in UTF-16": TABLE.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(TABLE.encode()),
    "title and blank rows": "My trees\n\n" + TABLE.replace("\n", "\r\n\r\n"),
    "capitals and spaces": TABLE.replace(",", " , ").replace("example", "Example"),
    "roots as 0": TABLE.replace("1,,low", "1,0,low").replace("2,,low", "2,-1,low"),
    "rows in any order": "\n".join([HEADER, *(ROWS[i] for i in (2, 4, 0, 3, 1))]),
    "pandas index and float parents": written(pd.DataFrame.to_csv),
    "Excel": written(pd.DataFrame.to_excel, index=False),
    "Parquet": written(pd.DataFrame.to_parquet),
}


@pytest.mark.parametrize("form", TABLE_FORMS)
def test_tables_as_people_keep_them(read, form):
    assert essence(read(TABLE_FORMS[form])) == essence(read(TABLE))


def test_chains_text_and_unusual_columns(read):
    content = "word,letter,token,x\n1,a,The,1\n1,A,1984,2\n2,a,the,3\n"
    options = {"columns": {"example": "word"}, "target": "letter"}
    corpus = read(content, **options)
    assert corpus.y == [["a", "A"], ["a"]] and corpus.X[0].edges.tolist() == [[0, 1]]
    assert (corpus.recipe.numbers, corpus.recipe.text) == (["x"], ["token"])
    assert (corpus.X[0].features[[0], 1:] @ corpus.X[1].features[:, 1:].T).sum() == 3
    assert "These are different labels: 'a' and 'A'." in corpus.notes
    assert read(content, ignore=["token"], **options).X[1].features.tolist() == [[3]]


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        ("C c No No. 2", ["C", "c", "No", "No.", 2]),
        ("1 1.0 2.50", [1, 1, 2.5]),
        ("1.1 1.10 2", ["1.1", "1.10", "2"]),
    ],
)
def test_labels_are_exact(read, texts, labels):
    assert read("example,label\n" + "".join(f"1,{text}\n" for text in texts.split())).y == [labels]


@pytest.mark.parametrize("label", ["", "X"])
@pytest.mark.parametrize("token", ["#", "##s", "//", "total", "note:", '"'])
def test_no_token_is_taken_for_a_remark(read, token, label):
    rows = [f"{word}\t{at // 2}\t{label}\n" for at, word in enumerate(["#", '"', "a", token])]
    assert read("word\texample\tlabel\n# A comment\n" + "".join(rows)).nodes == [[1, 2], [1, 2]]


def test_the_order_of_columns_is_checked(read):
    corpus = read("example,label,x,z\n1,a,1,0\n1,b,0,1\n")
    with pytest.raises(InputError, match="same order"):
        CRF().fit(corpus.X, corpus.y).predict(read("example,z,x\n1,0,1\n").X)


def test_a_column_named_weight_is_a_question(read):
    content = TABLE.replace("loss_weight", "Weight")
    with pytest.raises(DoubtError, match=r"a feature: --column weight=; .* weight=Weight"):
        read(content)
    assert essence(read(content, columns={"weight": "Weight"})) == essence(read(TABLE))
    example = read(content, columns={"weight": ""}).X[0]
    assert (example.features[:, 0].tolist(), example.weights.tolist()) == ([1, 2, 1], [1, 1, 1])


def test_several_parents_make_a_loopy_graph(read):
    corpus = read("example,node,parent,label\n1,a,,0\n1,b,a,1\n1,c,a|b,0\n")
    assert corpus.X[0].edges.tolist() == [[0, 1], [0, 2], [1, 2]]


def test_conllu(read):
    corpus = read(CONLLU)
    assert corpus.names == ["first", 2]
    assert corpus.y == [["NOUN", "VERB", "NOUN"], ["PRON", "AUX", "PART", "VERB"]]
    assert [example.parents for example in corpus.X] == [[1, -1, 1], [3, 3, 3, -1]]
    assert read(CONLLU, target="deprel").y[0] == ["nsubj", "root", "obj"]


def test_features_do_not_give_the_target_away(read):
    hidden = read(CONLLU.replace("NOUN", "_"))
    assert essence(hidden)[1:] == essence(read(CONLLU))[1:]
    assert hidden.labels[0] == [None, "VERB", None]
    assert essence(read(ROLES.replace("ARG0", "_")))[1:] == essence(read(ROLES))[1:]


def test_one_example_for_each_predicate(read):
    corpus = read(ROLES)
    assert corpus.names == ["s1:2", "s1:4"]
    assert corpus.y == [["ARG0", "V", "_", "ARG1"], ["ARG0", "_", "_", "V"]]
    assert corpus.notes == ["Skipped 1 sentence without a predicate."]
    assert read(ROLES, target="upos").y == [["NOUN", "VERB", "PART", "VERB"], ["INTJ"]]


def test_predicates_may_be_flagged_in_column_9(read):
    flagged = ROLES.replace("\t_\t_\t_", "\t_\t_", 1).replace("mark\t_", "mark")
    flagged = flagged.replace("_\t_\twant.01", "Y\twant.01").replace(
        "_\t_\tleave.01", "Y\tleave.01"
    )
    assert essence(read(flagged)) == essence(read(ROLES))
    assert read(flagged.replace("want.01", "_")).y == read(ROLES).y
    assert read("# a b c d e f g Y h\n" + ROLES).y == read(ROLES).y
    with pytest.raises(InputError, match="role beyond the columns"):
        read(flagged.replace("Y\tleave.01", "_\t_"))


def test_brackets(read):
    corpus = read(BRACKETS)
    assert corpus.y == [[3, 2, 4, 2, 4], [1, 1, 2]]
    assert corpus.X[0].parents.tolist() == [-1, 0, 0, 2, 2]
    assert corpus.X[0].edge_features[1:, 1] == pytest.approx([1 / 3, 2 / 3, 1 / 2, 1 / 2])
    assert read("( (S\n  (NP it)\n  (VP 2\u00a01/2)))").y == [["S", "NP", "VP"]]
    assert len(read("(1 " * 5000 + "deep" + ")" * 5000).y[0]) == 5000


@pytest.mark.parametrize("sample", [CONLLU, ROLES, BRACKETS], ids=["conllu", "roles", "brackets"])
def test_text_formats_as_people_keep_them(read, sample):
    for form in (
        sample.replace("\n", "\r\n").encode("utf-8-sig"),
        unicodedata.normalize("NFD", sample).encode("utf-16"),
        "\n\n" + sample.replace("\n", " \n").rstrip(),
        sample.replace("\t", "  "),
    ):
        assert essence(read(form)) == essence(read(sample))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "a header but no rows"),
        (TABLE.replace("example", "tree"), "no example column.*--column example=NAME"),
        (TABLE.replace("-1.5", "NaN"), "line 2: 'NaN' under 'x' is not a number"),
        (TABLE.replace("-1.5", "1.5m"), "line 2: '1.5m' under 'x'.*--text"),
        ("example,label,x\n1,a,$3\n1,b,(2)\n", r"line 2: '\$3' under 'x' is not a number"),
        (TABLE.replace("a,1,,", "a,1,3,"), "the parents form a cycle through"),
        (TABLE.replace("a,3,1,", "a,3,9,"), "line 4: the parent '9' is not among"),
        (TABLE.replace("a,3,1,", "a,2,1,"), "line 4 repeats node 2 of example 'a', from line 3"),
        (TABLE.replace("3,1,low", "3,1,?"), "node 3 of example 'a' has no label"),
        (CONLLU.replace("\t0\troot", "\t1\troot"), "line [34]: the heads form a cycle"),
        (CONLLU.replace("\t2\tobj", "\t7\tobj"), "line 5: the head '7' is not from 0 to 3"),
        (CONLLU[:-20], "line 11 has .* columns.*truncated"),
        (ROLES.replace("leave.01", "_"), "role beyond the columns"),
        (BRACKETS[:-3], "line 2: a bracket is never closed"),
        (BRACKETS + ")", r"line 3: '\)' stands outside"),
        ("(3 (2))", "needs a label and a word"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        _ = read(content).y


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (COSTS, ["low", "high"]),
        ("Costs\nguess;low;high\nhigh;1;0\nlow;0;4", ["low", "high"]),
        ("low,high\nLow,0,4\nHigh,1,0", ["low", "high"]),
        ("0,1\n0,4\n1,0", [0, 1]),
        ("0 4\n1 0\n", None),
    ],
)
def test_cost_matrices(read, content, labels):
    matrix, found = read(content, read_costs)
    assert (matrix.tolist(), found) == ([[0, 4], [1, 0]], labels)


@pytest.mark.parametrize("cases", [100, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["table", "conllu", "roles", "brackets", "costs"])
def test_any_bytes_give_a_result_or_our_error(read, name, cases):
    sample = {"table": TABLE, "conllu": CONLLU, "roles": ROLES, "brackets": BRACKETS}.get(name)
    accepted, rng = 0, random.Random(0)
    for _ in range(cases):
        content = damaged_bytes((sample or COSTS).encode(), rng)
        with contextlib.suppress(InputError):
            if sample:
                corpus = read(content)
                assert np.diff(Graphs.gather(corpus.X).starts).tolist() == [*map(len, corpus.y)]
            else:
                assert len(set(read(content, read_costs)[0].shape)) == 1
            accepted += 1
    assert 0 < accepted < cases


@pytest.mark.slow
def test_the_published_corpora():
    roles = read_examples(data_file("data/trees/en_ewt-up-test.conllu.gz"))
    assert (len(roles.y), sum(map(len, roles.y))) == (4799, 101_144)
    trees = read_examples(data_file("data/trees/trainDevTestTrees_PTB.zip"), sheet="dev.txt")
    assert (len(trees.y), sum(map(len, trees.y))) == (1101, 41_447)


def test_a_token_that_opens_a_quotation_swallows_no_rows(write):
    text = 'example\tword\tlabel\n1\t"Hi\ta\n1\t"\tb\n1\t"all"\tc\n1\tyou"\td\n'
    assert read_examples(write(text)).y == [list("abcd")]


@pytest.mark.parametrize("text", ["(1 (0 café) (1 thé))", "1\tcafé\t_\tNOUN\t_\t_\t0\troot\t_\t_"])
def test_a_guess_at_the_encoding_of_trees_is_noted(read, text):
    assert not read(text).notes
    assert len(read(text.encode("cp1252")).notes) == 1

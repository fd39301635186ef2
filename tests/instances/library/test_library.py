"""The library's entries hold what they say, by checks that share nothing with its script."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from support import REAL, clarabel_value, data_file
from treegames import InputError, Problem, learn
from treegames.compare import suite_tasks
from treegames.core.positions import index_edges
from treegames.instances import library, load_instance
from treegames.instances.library.catalogue import CATALOGUE, read_catalogue
from treegames.instances.library.record import stored_path
from treegames.models import Formulation
from treegames.models.tree import check_size
from treegames.reductions import check_separation, named_suite, tree_to_game

SAMPLES = Path(__file__).parents[2] / "samples"
SHIPPED = [entry for entry in library.entries() if entry.recipe is None]
TINY = [entry for entry in SHIPPED if entry.task == "learning" and entry.players <= 7]
SOURCES = {"court": "court", "senate": "congress", "chamber": "congress"}


def cases(entries, is_quick):
    return [
        pytest.param(entry, id=entry.name, marks=[] if is_quick(entry) else [pytest.mark.slow])
        for entry in entries
    ]


def test_the_library_is_broad_and_small():
    assert len(SHIPPED) >= 120
    grades = Counter(entry.grade for entry in SHIPPED)
    assert min(grades[grade] for grade in library.GRADES) >= 8
    files = [stored_path(entry.name) for entry in SHIPPED]
    files += [entry.certificate for entry in SHIPPED if entry.certificate]
    assert set(files) == set(files[0].parent.iterdir())
    assert sum(path.stat().st_size for path in [CATALOGUE, *files]) < 10_000_000
    assert sum(e.own_seconds is None for e in library.entries("hard", "separability")) >= 8


def test_a_published_name_keeps_its_content():
    lines = (SAMPLES / "library-names.txt").read_text().splitlines()
    assert dict(map(str.split, lines)) == {one.name: one.checksum for one in library.entries()}


@pytest.mark.parametrize("name", ["quick", "exact", "hardness"])
def test_a_suite_is_a_selection_from_the_library(name):
    assert [task.name for task in suite_tasks(name)] == [e.name for e in library.entries(name)]


def test_the_ladder_is_the_one_that_generate_writes():
    names = {case.name.removesuffix("-s0") for case in named_suite("ladder")}
    assert {entry.name for entry in library.entries("hardness-ladder")} == names


@pytest.mark.parametrize("version", [1, 2])
def test_a_catalogue_of_each_version_opens(version):
    (entry,) = read_catalogue(SAMPLES / f"library-v{version}.json")
    assert entry.instance().data.checksum == entry.data_checksum


def test_each_grade_follows_from_its_evidence():
    for entry in library.entries():
        trial, is_settled = entry.established["grade"], (entry.gap or 0) <= 1e-6
        if trial["outcome"] == "settled":
            assert (entry.grade, is_settled) == ("easy", True)
            assert trial["seconds"] < 60
        else:
            assert entry.grade == ("hard" if is_settled else "open")
            assert (trial["outcome"], trial["seconds"]) == ("time_limit", 60)
        proof = entry.established.get("lower_bound") or entry.established["separable"]
        assert proof["by"].startswith(("construction", "a replayed certificate"))
        if entry.grade == "open":
            search = entry.established["objective"]
            assert search["seconds"] >= 180 and len(search["seeds"]) >= 3


LEARNING = [entry for entry in SHIPPED if entry.task == "learning"]


@pytest.mark.parametrize("entry", cases(LEARNING, lambda entry: entry.name == "noisy-100x500"))
def test_the_graded_formulation_is_within_the_size_limit(entry):
    assert entry.formulation in entry.established["grade"]["solver"]
    check_size(Problem.pose(entry.instance().data), Formulation.parse(entry.formulation))


def test_export_defaults_to_the_graded_formulation(run, tmp_path):
    run("library", "noisy-4x20", "-o", data := tmp_path / "votes.json")
    written = [
        run("export", data, "-o", tmp_path / "a.mps", *options, "--json").json["formulation"]
        for options in ([], ["-C", 3])
    ]
    assert written == ["subtour+cuts", "multiflow+big-m"]
    run("export", "--suite", "library:noisy-4x20", "-o", tmp_path)
    assert "subtour+cuts" in (tmp_path / "noisy-4x20.names.json").read_text()


@pytest.mark.parametrize("entry", cases(SHIPPED, lambda entry: entry.players <= 12))
def test_an_instance_is_as_listed_and_its_tree_gives_its_value(entry):
    instance = entry.instance()
    assert (instance.data.n_players, instance.data.n_rows) == (entry.players, entry.rows)
    assert library.recognise(instance) == entry
    if entry.task == "separability":
        assert (entry.tree is not None) == entry.separable
        assert (
            not entry.tree or check_separation(instance, tree_to_game(instance, entry.tree)) is None
        )
    elif entry.players <= 8:
        problem = Problem.pose(instance.data)
        tree = index_edges(instance.data.roster, entry.tree)
        assert clarabel_value(problem, tree) == pytest.approx(entry.objective)
    else:
        fitted = learn(instance.data, tree=entry.tree, jobs=1)
        assert fitted.objective == pytest.approx(entry.objective)


@pytest.mark.parametrize("entry", cases(TINY, lambda entry: entry.players == 5))
def test_small_optima_are_those_of_all_trees(entry):
    best = learn(entry.instance().data, method="enumerate", jobs=1).objective
    assert entry.lower_bound - 1e-9 <= best == pytest.approx(entry.optimum)


@pytest.mark.parametrize(
    "entry", cases([e for e in library.entries() if e.recipe], lambda e: e.players <= 8)
)
def test_a_real_table_is_built_from_its_publishers_file(entry, run, tmp_path):
    source = data_file(f"data/{SOURCES[entry.family]}/{entry.recipe['file']}")
    assert run("library", entry.name, "--source", source, "-o", tmp_path / "a.json").code == 0
    assert library.recognise(load_instance(tmp_path / "a.json")) == entry
    with pytest.raises(InputError, match="other votes than the published"):
        replace(entry, checksum="sha256:0").instance(source)


def test_the_real_optima_are_the_reference_ones():
    listed = {name: library.entry(name).objective for name in REAL}
    assert listed == pytest.approx({name: case["objective"] for name, case in REAL.items()})


def test_the_command_lists_describes_and_writes(run, tmp_path):
    listed = run("library", "--json").json["instances"]
    assert listed == json.loads(CATALOGUE.read_text())["instances"]
    assert {one["grade"] for one in run("library", "open", "--json").json["instances"]} == {"open"}
    assert "noisy-5x30" in run("library").out
    described = run("library", "noisy-5x30", "-o", tmp_path / "votes.json").out
    assert "a replayed certificate" in described
    result, entry = (
        run("learn", tmp_path / "votes.json", "--json").json,
        library.entry("noisy-5x30"),
    )
    assert result["objective"] == pytest.approx(entry.objective)
    assert result["data_checksum"] == entry.data_checksum


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("noisy-5x31", "did you mean noisy-5x30"),
        ("easy -o a.json", "give its NAME"),
        ("noisy-5x30 -o a.csv", "cannot hold the settings"),
        ("noisy-5x30 -o a.json --source b.csv", "takes no source"),
        ("noisy-5x30 --check -o a.json", "takes neither"),
        ("noisy-5x30 --improve r.json", "give -o too"),
        ("noisy-5x30 --certificate p.cert", "goes with --improve"),
        ("senate-8 --check", "give that file as --source"),
        ("senate-8 -o a.json", "sen110kh.ord from Voteview"),
        ("senate-8 -o a.json --source absent.ord", "cannot read"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    done = run("library", *arguments.split())
    assert (done.code, done.err.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert message in done.err

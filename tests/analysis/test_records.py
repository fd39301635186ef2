"""The library's records are checked, and only a true improvement makes a new entry."""

from dataclasses import replace

import pytest

from treegames import Result, learn
from treegames.analysis.records import check_entry
from treegames.analysis.verification.verifying import Prover
from treegames.instances import library
from treegames.instances.library import catalogue

SHIPPED = [entry for entry in library.entries() if entry.recipe is None]


def check(entry, seconds=600):
    return check_entry(entry, entry.instance(), Prover(seconds))


@pytest.mark.parametrize(
    "entry",
    [
        pytest.param(entry, id=entry.name, marks=[pytest.mark.slow] * (entry.players > 8))
        for entry in SHIPPED
        if entry.certificate or entry.family == "reduced" or entry.task == "separability"
    ],
)
def test_a_record_whose_proof_ships_needs_no_solver(entry):
    assert check(entry, seconds=0).complete


@pytest.mark.parametrize(
    ("name", "field", "factor"),
    [
        ("noisy-6x60", "lower_bound", 1.001),
        ("noisy-6x60", "objective", 0.999),
        ("reduced-planted-n6-d2-yes", "lower_bound", 1.05),
        ("reduced-bipartite-n6-d2-no", "lower_bound", 1.05),
        ("planted-n8-d2-yes", "separable", 0),
    ],
)
def test_a_false_record_fails(name, field, factor):
    entry = library.entry(name)
    assert check(replace(entry, **{field: getattr(entry, field) * factor})).claims("failed")


def test_a_proof_that_does_not_ship_is_made_again(run, monkeypatch):
    monkeypatch.setattr(library.Entry, "certificate", None)
    assert "new proof passed" in run("library", "noisy-7x40", "--check").out
    assert run("library", "noisy-7x40", "--check", "--time-limit", 0).code == 1


@pytest.fixture
def weak(monkeypatch, tmp_path, run):
    """An open entry with Chow-Liu's tree and half the true bound, and its instance as data.json."""
    entry = library.entry("noisy-7x40")
    poor = learn(entry.instance().data, method="chow-liu")
    values = {"objective": poor.objective, "tree": poor.edges, "lower_bound": entry.objective / 2}
    monkeypatch.setattr(catalogue, "_published", lambda: (replace(entry, grade="open", **values),))
    monkeypatch.chdir(tmp_path)
    run("library", entry.name, "-o", "data.json")
    return entry


def test_a_better_result_is_announced_checked_and_written(run, weak):
    for command in ("learn data.json -o result.json", "verify data.json result.json"):
        assert "New record: this has a better tree and bound" in run(*command.split()).out
    assert run("library", weak.name, "--improve", "result.json", "-o", "entry.json").code == 0
    (new,) = catalogue.read_catalogue("entry.json")
    assert (new.grade, new.checksum) == ("hard", weak.checksum)
    assert [new.objective, new.lower_bound] == pytest.approx([weak.objective] * 2, rel=2e-6)
    assert "library's" not in run("learn", "data.json", "-C", 3).out


def test_a_bare_tree_can_be_a_record_too(run, weak, tmp_path):
    (tmp_path / "tree.csv").write_text("".join(f"{one},{other}\n" for one, other in weak.tree))
    assert "New record: this has a better tree." in run("verify", "data.json", "tree.csv").out
    assert run("library", weak.name, "--improve", "tree.csv", "-o", "entry.json").code == 0
    assert catalogue.read_catalogue("entry.json")[0].objective == pytest.approx(weak.objective)


@pytest.mark.parametrize("forgery", ["objective", "bound", "settings", "nothing better"])
def test_a_result_that_is_no_improvement_writes_nothing(run, weak, tmp_path, forgery):
    poor = replace(learn("data.json", method="chow-liu"), lower_bound=0.0)
    forged: Result = {
        "objective": lambda: replace(poor, objective=0.9 * poor.objective),
        "bound": lambda: replace(poor, lower_bound=poor.objective, bound_source="trust"),
        "settings": lambda: learn("data.json", C=1),
        "nothing better": lambda: poor,
    }[forgery]()
    forged.save("result.json")
    done = run("library", weak.name, "--improve", "result.json", "-o", "entry.json")
    assert done.code == (2 if forgery == "settings" else 1)
    assert not (tmp_path / "entry.json").exists()

"""The manual's examples run, its links and paths lead somewhere, and its reference is current."""

import builtins
import collections.abc
import os
import re
import runpy
import subprocess
import sys
import typing
from pathlib import Path

import pytest
from compare_support import run_in_this_process

from support import data_file, observations
from treegames import Problem

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = sorted((ROOT / "docs" / "reference").glob("*.md"))
OTHERS_TYPES = {
    *("Enum", "Executor", "Fraction", "Path", "ArrayLike", "NDArray", "Figure", "Axes", "Ge", "Le"),
    *("AbstractContextManager", "BaseEstimator", "OneToOneFeatureMixin", "TransformerMixin"),
}
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SLOW_PAGES = (
    *("analysis.md", "hardness.md", "learning.md", "library.md", "structured.md"),
    *("tutorial.md", "verifying.md", "voting-records.md"),
)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in SLOW_PAGES))
        for page in PAGES
        if EXAMPLE.search(page.read_text())
    ],
)
def test_examples_run(page, tmp_path, monkeypatch):
    """Runs a page's `python` and `sh` blocks in order, in an empty folder."""
    examples, namespace = EXAMPLE.findall(page.read_text()), {}
    if any("TREEGAMES_DATA" in code for _, code in examples):
        monkeypatch.setenv("TREEGAMES_DATA", str(data_file(".")))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    for language, code in examples:
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            finished = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
            assert finished.returncode == 0, f"{code}\n{finished.stderr}"


def test_the_example_separator_cuts_off_a_triangle():
    text = (ROOT / "docs" / "comparing.md").read_text(encoding="utf-8")
    (code,) = (code for _, code in EXAMPLE.findall(text) if "def star" in code)
    exec(compile(code.partition("\nmine = ")[0], "example", "exec"), examples := {})
    triangle = observations([[a, a, a, b] for a in (0, 1) for b in (0, 1)], [2] * 4)
    model = examples["flows"](Problem(triangle), cap=10).pyomo
    for (_, j), chosen in model.chosen.items():
        chosen.value = int(j < 3)
    assert [cut.args[0]() for cut in examples["triangles"](model)] == [3]


def says_the_same(shown, printed):
    """Whether two lines have the same words. Numbers may differ in their fifth digit."""

    def words(line):
        is_decimal = re.compile(r"\d+\.\d+").fullmatch
        return [pytest.approx(float(w), rel=1e-4) if is_decimal(w) else w for w in line.split()]

    expected, found = words(shown), [getattr(word, "expected", word) for word in words(printed)]
    if expected[-1:] == ["..."]:
        return found[: len(expected) - 1] == expected[:-1]
    return found == expected


def shows(shown, printed):
    """Whether these lines open the printed ones, where a line "..." stands for any lines."""
    if not shown:
        return True
    if shown[0] == "...":
        return any(shows(shown[1:], printed[at:]) for at in range(len(printed) + 1))
    return bool(printed) and says_the_same(shown[0], printed[0]) and shows(shown[1:], printed[1:])


def test_shown_output_is_held_to_the_printed_one():
    printed = ["a 1.000001", "b", "c in 3 s"]
    assert shows(["a  1.0", "...", "c in ..."], printed)
    assert not any(shows(shown, printed) for shown in (["a 1.1"], ["b"], ["...", "c in"]))


def test_the_tutorial_shows_real_output(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_in_this_process(monkeypatch)
    text = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    session = "".join(re.findall(r"^```console\n(.*?)^```", text, re.DOTALL | re.MULTILINE))
    _, *steps = session.split("$ treegames ")
    assert len(steps) > 4
    for command, *shown in map(str.splitlines, steps):
        outcome = run(*command.split())
        assert outcome.code == 0, outcome.err
        assert shows(shown, outcome.out.splitlines()), outcome.out


def without_blocks(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """The fragments that GitHub gives a page's headings."""
    headings = re.findall(r"^#+ (.*)", without_blocks(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as its file and its fragment."""
    prose = re.sub(r"`.*?`", "", without_blocks(page), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [(page.parent / file if file else page, fragment) for file, fragment in targets]


@pytest.mark.parametrize("page", PAGES + REFERENCE, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    found = links(page)
    assert [file for file, _ in found if not file.exists()] == []
    known = {file: anchors(file) for file in {file for file, fragment in found if fragment}}
    assert [f"{file.name}#{at}" for file, at in found if at and at not in known[file]] == []


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES + REFERENCE
    assert set(others) - {file for file, _ in links(readme)} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_named_source_files_exist(page):
    folders = "benchmarks|decomposition|docs|instances|models|reductions|tests|treegames"
    paths = re.findall(rf"[` ]((?:{folders})/[\w/.-]*[\w/])", page.read_text(encoding="utf-8"))
    assert [path for path in paths if not (ROOT / path).exists()] == []


@pytest.fixture(scope="module")
def reference():
    pages = runpy.run_path(str(ROOT / "docs" / "reference" / "generate.py"))["PAGES"]
    return {name: write() for name, write in pages.items()}


def test_the_reference_is_current(reference):
    stored = {page.name: page.read_text(encoding="utf-8") for page in REFERENCE}
    assert stored.keys() == reference.keys()
    assert [name for name in stored if reference[name] != stored[name]] == [], "run make reference"


def test_each_type_in_a_documented_signature_is_documented(reference):
    page = reference["api.md"]
    entries = dict(re.findall(r"^### (\S+)\n(.*?)(?=^##|\Z)", page, re.DOTALL | re.MULTILINE))
    signatures = re.findall(r"^```text\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    signatures += re.findall(r"^- `(\w+(?:\(|: )[^`]*)`", page, re.MULTILINE)
    without_text = re.sub(r"'[^'\n]*'", "", "\n".join(signatures))
    shown = set(re.findall(r"(?<![\w.])_?[A-Z]+[a-z]\w*", without_text))
    known = {*dir(builtins), *dir(typing), *dir(collections.abc), *OTHERS_TYPES}
    assert {"Details", "Tree", "CheckableBound"} <= shown
    assert shown - known - {path.rpartition(".")[2] for path in entries} == set()
    called = {
        path: text for path, text in entries.items() if re.search(r"^class |\) ->", text, re.M)
    }
    assert [path for path, text in called.items() if text.strip().endswith("```")] == []


def test_the_reference_shows_defaults_ranges_and_inherited_fields(reference):
    page = reference["api.md"]
    entries = dict(re.findall(r"^### \S+\.(\w+)\n(.*?)(?=^##|\Z)", page, re.DOTALL | re.MULTILINE))
    assert re.search(r"few_players: int = \d+  # from 0 to", entries["SolverParameters"])
    records = re.findall(r"^    \w+: (\w+Parameters) =", page, re.MULTILINE)
    assert len(records) > 3 and all("# from" in entries[record] for record in records)
    assert all("l2: float | str = 'auto'" in entries[name] for name in ("AGM", "CRF", "SSVM"))
    assert "`add_column(" in entries["MasterModel"]
    taught = {"EdgeLimit", "RolePrices", "flat_f1_score", "lagrangian_bound", "tree_objectives"}
    assert taught <= entries.keys()

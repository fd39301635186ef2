"""Runs the `python` and `sh` blocks of the manual, page by page, each page in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import data_file

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []

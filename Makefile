PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test test-slow test-minimum lint reference wheel-check

demo: .venv/installed
	$(BIN)/treegames demo

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist worksteal

test-slow: test-minimum
	$(BIN)/pytest -q -n 2 -m slow

# The readers, with their libraries at the oldest versions that pyproject.toml allows.
READERS = pandas|pyarrow|python-calamine|rdata|xlrd|chardetng-py|webencodings|networkx
test-minimum: .venv/installed-dev
	rm -rf .venv/minimum
	$(BIN)/pip install -q --no-deps --target .venv/minimum \
		$$(grep -oE '"($(READERS))>=[0-9.]+' pyproject.toml | tr -d '"' | sed 's/>=/==/')
	PYTHONPATH=.venv/minimum $(BIN)/pytest -q tests/instances/tables tests/instances/graphs \
		tests/instances/test_field_files.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: .venv/installed
	$(BIN)/python docs/reference/generate.py

wheel-check: .venv/installed-dev
	PYTHON=$(PYTHON) .ci/check-wheel

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q --no-compile -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed

PYTHON ?= python3
BIN := .venv/bin
COMPILED := $(shell find tgcview -name "*.pxd")

.PHONY: run test lint bench dist screenshot clean

run: .venv/installed
	@$(BIN)/tgcview $(ARGS)

test: .venv/installed-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

lint: .venv/installed-test .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

dist:
	$(PYTHON) -m scripts.executable

screenshot: .venv/installed
	$(BIN)/python -m scripts.screenshot
	$(BIN)/python -m scripts.readme_answer

clean:
	rm -rf .venv build dist
	find tgcview -name '*.so' -delete

.venv/installed: pyproject.toml hatch_build.py $(wildcard native/*) $(COMPILED) $(COMPILED:.pxd=.py)
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("tgcview needs Python 3.11 or later: try make PYTHON=python3.11")'
	@echo 'Installing into .venv. The first time, compiling takes a minute or two.'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q tgcview
	@touch $@

.venv/installed-%: .venv/installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

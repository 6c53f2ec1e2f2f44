PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo stack test lint

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/tipwire demo --report demo.html

stack: install
	$(BIN)/python -m deploy.local.stack $(if $(KEEP),--keep)

test: install
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

PYTHON ?= python3
BIN := .venv/bin
# More than the cores, as the tests of the daemons mostly wait.
WORKERS ?= 4

.PHONY: install demo stack test test-extras lint portable peer

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/tipwire demo --report demo.html

stack: install
	$(BIN)/python -m deploy.local.stack $(if $(KEEP),--keep)

# Compiles first, or every process that the tests start would.
test: install
	$(BIN)/python -m compileall -q tipwire
	$(BIN)/tipwire demo >/dev/null 2>&1
	$(BIN)/tipwire check "The health ministry reports new cases" >/dev/null 2>&1
	$(BIN)/pytest --numprocesses $(WORKERS) --dist worksteal

test-extras: .venv-extras/installed
	TIPWIRE_TEST_EXTRAS=1 .venv-extras/bin/pytest tests/fakenews tests/upgrade/test_own_models.py

.venv-extras/installed: pyproject.toml
	$(PYTHON) -m venv .venv-extras
	.venv-extras/bin/pip install --quiet --disable-pip-version-check uv  # much quicker than pip, with PyTorch's gigabytes
	.venv-extras/bin/uv pip install --quiet --python .venv-extras --editable '.[dev,boosting,graphs,neural]'
	touch $@

peer:  # twembeddings declares TensorFlow, which its TF-IDF detector does not use
	$(PYTHON) -m venv .venv-peer
	.venv-peer/bin/pip install --quiet --disable-pip-version-check pandas pyyaml scikit-learn tqdm unidecode
	.venv-peer/bin/pip install --quiet --disable-pip-version-check --no-deps twembeddings==0.4.0

portable: install
	$(BIN)/python -m deploy.wheels
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

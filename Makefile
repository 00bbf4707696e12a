PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 3 --dist worksteal

# Without bytecode, each of the many processes that the tests start compiles everything again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-browser lint

run: .venv/installed
	@exec $(BIN)/studio serve $(ARGS)

test: .venv/installed-dev
	$(PYTEST) --ignore tests/browser $(ARGS)

test-browser: .venv/installed-dev .venv/node_modules/axe-core
	$(PYTEST) tests/browser $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	STUDIO_HOME=.venv/lint-home $(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: pyproject.toml uv.lock | $(BIN)/uv
	$(BIN)/uv sync --frozen --inexact --compile-bytecode --no-dev
	@touch $@

.venv/installed-dev: pyproject.toml uv.lock | $(BIN)/uv
	$(BIN)/uv sync --frozen --inexact --compile-bytecode
	@touch $@

# For the accessibility test, which skips without npm, except in CI.
.venv/node_modules/axe-core: | $(BIN)/uv
	-npm install --prefix .venv --no-save --no-audit --no-fund --ignore-scripts axe-core@4.14.1

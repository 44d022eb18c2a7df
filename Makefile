PYTHON ?= python3
BIN := .venv/bin
# Only what is imported gets compiled, on first use, which shortens the install.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --editable

.PHONY: demo docs test test-slow lint lint-python lint-sql install-check

demo: .venv/installed
	$(BIN)/costreplay demo -o demo.html

docs: .venv/installed-dev
	$(BIN)/python -P -m costreplay.docs.generate

test: lint
	$(BIN)/pytest -n auto -m "not slow"

test-slow: .venv/installed-dev
	$(BIN)/pytest -n auto -m slow

lint: .venv/installed-dev
	$(MAKE) --no-print-directory --jobs 2 lint-python lint-sql

lint-python: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright
	$(BIN)/lint-imports
	$(BIN)/python -P -m costreplay.docs.generate --check

lint-sql: .venv/installed-dev
	$(BIN)/sqlfluff lint sql

install-check: .venv/installed-dev
	bash .ci/install-check $(BIN)/python

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) ".[dev]"
	touch $@ .venv/installed

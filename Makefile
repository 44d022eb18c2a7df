PYTHON ?= python3
BIN := .venv/bin
# Only what is imported gets compiled, on first use, which halves the time of the install.
unexport PYTHONDONTWRITEBYTECODE
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --editable

.PHONY: demo docs test test-slow lint install-check

demo: .venv/installed
	$(BIN)/costreplay demo -o demo.html

docs: .venv/installed-dev
	$(BIN)/python -P -m costreplay.docs.generate

test: lint
	$(BIN)/pytest -n auto -m "not slow"

test-slow: .venv/installed-dev
	$(BIN)/pytest -n auto -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright
	$(BIN)/sqlfluff lint sql --processes 0
	$(BIN)/lint-imports
	$(BIN)/python -P -m costreplay.docs.generate --check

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

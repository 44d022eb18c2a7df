PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo docs test lint install-check

demo: .venv/installed
	$(BIN)/costreplay demo -o demo.html

docs: .venv/installed-dev
	$(BIN)/python -P -m costreplay.docs.generate

test: lint
	$(BIN)/pytest -n auto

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
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed

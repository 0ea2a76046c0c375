PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: site test lint schema clean

site: $(VENV)/.has-benchbook
	@$(BIN)/benchbook build --config site/benchbook.toml --db site/benchbook.db --out site/html

test: $(VENV)/.has-test
	$(BIN)/pytest -q

lint: $(VENV)/.has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

schema: $(VENV)/.has-benchbook
	$(BIN)/python -m benchbook.formats.benchbook_json > docs/results.schema.json

clean:
	rm -rf $(VENV) build site/html site/benchbook.db

$(VENV)/.has-benchbook: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-%: $(VENV)/.has-benchbook
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

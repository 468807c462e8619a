PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check --constraint requirements.txt
PORT_OPTION := $(if $(PORT),--port $(PORT))

.PHONY: run demo test calibrate lint lock

run: .venv/.installed
	@exec $(BIN)/tiebreak serve $(PORT_OPTION)

demo: .venv/.installed
	@exec $(BIN)/tiebreak demo $(PORT_OPTION)

# Tests of one file share a worker, and so share its live server.
test: .venv/.installed-dev $(if $(shell command -v npm),node_modules/.installed)
	$(BIN)/pytest -n 2 --dist loadfile

calibrate: .venv/.installed
	$(BIN)/python -m calibration

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lock: .venv/.installed-dev
	$(BIN)/uv pip compile pyproject.toml --quiet --extra dev --universal --python-version 3.11 \
		--custom-compile-command "make lock" --output-file requirements.txt

# GrowthBook's JavaScript packages and axe-core. Without npm, the tests that need them are skipped.
node_modules/.installed: package.json
	@npm install --silent --no-audit --no-fund --ignore-scripts
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Tiebreak needs Python 3.11 or newer: make PYTHON=python3.11")'
	@$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Tiebreak into .venv. This takes a minute or so, once."
	@$(INSTALL) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing Tiebreak and its development tools into .venv."
	@$(INSTALL) --editable '.[dev]'
	@touch .venv/.installed $@

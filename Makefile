PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install
PIP := $(INSTALL) --quiet --constraint constraints.txt
# One worker more than there are cores, since many tests wait on other programs.
WORKERS ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 1)))
PARALLEL := --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-postgresql coverage lint packages bench

demo: $(VENV)/.installed
	$(BIN)/policyhub demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest $(PARALLEL) --numprocesses $(WORKERS) $(ARGS)

test-postgresql: $(VENV)/.installed-dev
	$(BIN)/python -m tests.support.stores $(BIN)/pytest $(PARALLEL) --numprocesses auto --database-only $(or $(ARGS),tests/policyhub)

coverage: export CHECKOUT := $(CURDIR)
coverage: $(VENV)/.installed-dev
	$(BIN)/coverage erase
	status=0; $(BIN)/coverage run -m pytest $(PARALLEL) --numprocesses $(WORKERS) $(ARGS) || status=$$?; \
	$(BIN)/coverage combine --quiet && $(BIN)/coverage report && exit $$status

packages: $(VENV)/.installed-dev
	$(BIN)/python -m deploy.packages $(FORMATS)

bench: $(VENV)/.installed-dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/djlint --check policyhub
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "policyhub needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	@touch $@ $(VENV)/.installed

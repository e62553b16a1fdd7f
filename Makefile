PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test test-peers soak lint docs

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "lorehouse needs Python 3.11 or later: set PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

# The demo has a workspace of its own, so it leaves yours alone.
# This file is left out, or its copy of the question would be the best match.
demo: $(INSTALLED)
	LOREHOUSE_HOME=.demo $(BIN)/lorehouse add repo . --exclude Makefile
	LOREHOUSE_HOME=.demo $(BIN)/lorehouse sync
	LOREHOUSE_HOME=.demo $(BIN)/lorehouse ask "how are secrets redacted before they are stored?"

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --dist worksteal --quiet

# Against independent servers, which it installs with micromamba.
test-peers: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --dist loadfile --quiet tests/peers

# `serve` through each fault once. LOREHOUSE_SOAK_ROUNDS and LOREHOUSE_TEST_SEED vary it.
soak: $(INSTALLED)
	$(BIN)/pytest --quiet --capture=no tests/soak

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py

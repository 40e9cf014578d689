PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-all test-torch test-versions test-systems lint lint-workflow docs accuracy bench

demo: .venv/installed
	$(BIN)/python -m bench.demo

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto -p no:benchmark

test-slow: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto -p no:benchmark -m slow

test-all: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto -p no:benchmark -m "" --every-case

test-torch: .venv/installed-dev .venv/torch
	PYTHONPATH=$(CURDIR)/.venv/torch $(BIN)/python -m pytest -q -n auto -p no:benchmark tests/pytorch

test-versions:
	.ci/versions oldest
	.ci/versions newest

# The wheel under Wine, on emulated AArch64 and on free-threaded Python.
test-systems: .venv/installed-dev
	.ci/systems

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/generate_reference.py --check

lint-workflow: .systems/actionlint
	$</bin/actionlint .github/workflows/*.yml

docs: .venv/installed-dev
	$(BIN)/mkdocs build

# After a kernel changes: sweep and search it, and renew the digests and the tables of errors.
accuracy: .venv/installed-dev
	$(BIN)/python scripts/update_accuracy.py

bench: .venv/installed-dev
	$(BIN)/python -m pip install -q -e ".[bench]"
	$(BIN)/python -m bench

.systems/actionlint:
	micromamba create -q -y -c conda-forge -p $(CURDIR)/$@ actionlint

# Apart from the other packages, since PyTorch's SymPy would bring an older mpmath for every test.
.venv/torch: | .venv/installed
	$(BIN)/python -m pip install -q --no-compile --target $@ torch==2.13.0
	rm -rf $@/mpmath*

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@

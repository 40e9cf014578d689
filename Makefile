PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow test-systems lint accuracy bench

demo: .venv/installed
	$(BIN)/python -m bench.demo

test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto -p no:benchmark

test-slow: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto -p no:benchmark -m slow

# The wheel under Wine, on emulated AArch64 and on free-threaded Python.
test-systems: .venv/installed-dev
	.ci/systems

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/generate_coefficients.py --check
	$(BIN)/python scripts/generate_reference.py --check

# After a kernel changes: sweep and search it, and renew the digests and the tables of errors.
accuracy: .venv/installed-dev
	$(BIN)/python scripts/update_accuracy.py

bench: .venv/installed-dev
	$(BIN)/python -m pip install -q -e ".[bench]"
	$(BIN)/python -m bench

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@

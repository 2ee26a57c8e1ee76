PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --constraint constraints.txt
BENCHMARKS ?= morphs shortcuts gates stream printscan pairing commands gan builds coverage hosting
export MORPHSET_MODELS ?= $(CURDIR)/.models

.PHONY: demo test models bench core-models

demo: core-models
	$(BIN)/morphset demo -o demo

test: .venv/.dev models
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist loadfile

models: .venv/.core
	$(BIN)/python scripts/fill_models.py

core-models: .venv/.core
	$(BIN)/python scripts/fill_models.py --core

bench: .venv/.bench models
	set -e; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name; done

.venv/.core: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) "pip>=25.1"
	$(PIP) --editable .
	touch $@

.venv/.dev: .venv/.core
	$(PIP) --editable ".[gan,train,host,deepface,dask]" --group dev
	touch $@

.venv/.bench: .venv/.core
	$(PIP) --editable ".[gan]" --group bench
	touch $@

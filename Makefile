PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
BENCHMARKS ?= photo_checks review morphs shortcuts field gates stream printscan pairing commands gan builds coverage large_tests hosting
export MORPHSET_MODELS ?= $(CURDIR)/.models
# Python compiles the few modules that are used as it meets them. Hundreds of test processes must not each do it again.
unexport PYTHONDONTWRITEBYTECODE

# Tests that build no dataset and start no server.
QUICK := tests/cameras tests/faces tests/manifests/inputs tests/sets/foreign tests/manifests/test_splits.py \
	tests/morphers/test_field.py tests/morphers/test_morphs.py tests/postprocess tests/printscan tests/support \
	tests/evaluation/score_files tests/evaluation/metrics/test_curves.py tests/evaluation/metrics/test_detection.py \
	tests/pipelines/pairing tests/pipelines/test_recipe.py

# Two test processes fill two cores. Further threads only wait for each other, and memory that is given back must be cleared.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 \
	MALLOC_MMAP_THRESHOLD_=33554432 MALLOC_TRIM_THRESHOLD_=134217728 $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: demo test lint pytest quick models bench core-models

demo: core-models
	$(BIN)/morphset demo -o demo

test: .venv/.dev models
	$(MAKE) --jobs 2 --no-print-directory lint pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pytest: .venv/.dev
	$(PYTEST)

quick: .venv/.dev models
	$(BIN)/ruff check .
	$(PYTEST) $(QUICK)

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

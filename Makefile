PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint scripts docs bench accuracy

demo: $(VENV)/.base
	$(BIN)/sketchspace demo $(ARGS)

# The tests' matrices are small, so a second process helps far more than a second thread.
test: $(VENV)/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

scripts: node_modules
	npx tsc
	npx biome ci

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

docs: $(VENV)/.docs
	$(BIN)/mkdocs build --strict

bench: $(VENV)/.bench $(VENV)/.deep
	for case in estimators growth indexing network library shop_words_speed runtimes serving million opening scaling study_release; do $(BIN)/python -m benchmarks.$$case || exit 1; done

accuracy: $(VENV)/.bench
	for case in accuracy scenes rooms feedback things queries ablation learning_curve robustness shop_words stacks edits vectors subclasses paper paper_networks paper_sketchy false_stars; do $(BIN)/python -m benchmarks.$$case || exit 1; done
	for features in deep scene; do $(BIN)/python -m benchmarks.accuracy $$features || exit 1; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.docs $(VENV)/.bench $(VENV)/.deep: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e ".[$*]"
	touch $@

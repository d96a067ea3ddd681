PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DOWNLOADS ?= build/platforms

.PHONY: demo test lint benchmark platforms

demo: $(VENV)/core
	mkdir -p output
	$(BIN)/rsclass preview scenes/olinda.tif -o output/preview.png --overwrite
	$(BIN)/rsclass classify scenes/olinda.tif --rois training_rois/olinda_training.geojson \
		--reference training_rois/olinda_validation.geojson \
		-o output/map.tif --report output/report.html --report output/report.txt --overwrite

test: $(VENV)/with-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4

lint: $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/with-benchmarks
	$(BIN)/python benchmarks/run.py

platforms: $(VENV)/with-platforms
	$(BIN)/python tools/platforms.py --downloads $(DOWNLOADS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

$(VENV)/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[$*]"
	touch $@

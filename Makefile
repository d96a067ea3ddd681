PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DOWNLOADS ?= build/platforms

.PHONY: demo studio test lint benchmark platforms

demo: $(VENV)/core
	mkdir -p output
	$(BIN)/rsclass preview scenes/olinda.tif -o output/preview.png --overwrite
	$(BIN)/rsclass classify scenes/olinda.tif --rois training_rois/olinda_training.geojson \
		--reference training_rois/olinda_validation.geojson \
		-o output/map.tif --report output/report.html --report output/report.txt --overwrite

studio: $(VENV)/core
	mkdir -p output
	$(BIN)/rsclass studio scenes/olinda.tif --rois output/studio_rois.gpkg -o output/studio_map.tif

test: $(VENV)/with-test
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4

lint: $(VENV)/with-lint node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc -p jsconfig.json

benchmark: $(VENV)/with-benchmarks
	$(BIN)/python benchmarks/run.py

platforms: $(VENV)/with-platforms
	$(BIN)/python tools/platforms.py --downloads $(DOWNLOADS)

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

$(VENV)/with-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[$*]"
	touch $@

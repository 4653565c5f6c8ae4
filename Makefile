PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: verify test digits bench reports lint quality

verify: $(VENV)/installed
	$(BIN)/pytest verify $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/pytest tests -n auto --dist worksteal $(ARGS)

digits: $(VENV)/installed
	$(BIN)/pytest verify -m digits $(ARGS)

bench: $(VENV)/installed-dev
	$(BIN)/riskbounds bench $(ARGS)

reports: $(VENV)/installed
	$(BIN)/riskbounds verify --diagnose --report reports

quality: $(VENV)/installed-dev
	$(BIN)/pytest tests/quality -m exhaustive -n auto --dist worksteal

# mypy cannot follow the mapping of folders to packages, so it reads a copy laid out as installed.
lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R riskbounds build/typed/ && cp -R losses strategies verify build/typed/riskbounds/
	cd build/typed && $(abspath $(BIN))/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache riskbounds

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(INSTALL) --editable '.[dev]'
	touch $@

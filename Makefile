# Any Python that has pip. It only installs uv, which finds or downloads the one in .python-version.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
VERSION := $(shell cat .python-version)
UV := build/uv/bin/uv
PINNED_WHEELS := --quiet --only-binary :all: --constraint constraints.txt
INSTALL := $(UV) pip install --compile-bytecode --python $(BIN)/python $(PINNED_WHEELS)
# Trust the certificates that the machine trusts, as pip does.
export UV_SYSTEM_CERTS ?= true

.PHONY: verify test install digits bench reference reports lint quality

verify: $(VENV)/installed
	$(BIN)/pytest verify $(ARGS)

test: $(VENV)/installed-dev
	$(BIN)/pytest tests -n auto --dist worksteal $(ARGS)

install: $(VENV)/installed

digits: $(VENV)/installed
	$(BIN)/pytest verify -m digits $(ARGS)

bench: $(VENV)/installed-dev
	$(BIN)/riskbounds bench $(ARGS)

reference: $(VENV)/installed-dev
	$(BIN)/python docs/api/build.py reports/reference

reports: $(VENV)/installed reference
	$(BIN)/riskbounds verify --diagnose --report reports

quality: $(VENV)/installed-dev
	$(BIN)/pytest tests/quality tests/worst_case -m exhaustive -n auto --dist worksteal

# mypy and import-linter cannot follow the mapping of folders to packages, so they read a copy laid out as installed.
lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/typed && mkdir -p build/typed
	cp -R riskbounds build/typed/ && cp -R losses strategies verify build/typed/riskbounds/
	cd build/typed && "$(abspath $(BIN))/lint-imports" --no-logo --no-cache ../../pyproject.toml
	cd build/typed && "$(abspath $(BIN))/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache riskbounds

# From outside this folder, because pyenv refuses to start here if it lacks the Python of .python-version.
$(UV):
	cd / && $(PYTHON) -m venv --clear "$(CURDIR)/build/uv"
	build/uv/bin/python -m pip install --disable-pip-version-check $(PINNED_WHEELS) uv

# An environment of another Python is made again, but only .venv is ours to replace.
ifneq ($(shell $(BIN)/python -c 'import sys; print(*sys.version_info[:2], sep=".")' 2>/dev/null),$(VERSION))
.PHONY: $(VENV)/pyvenv.cfg
endif
$(VENV)/pyvenv.cfg: | $(UV)
	@$(UV) python find --system $(VERSION) >/dev/null 2>&1 || $(UV) python install --no-bin $(VERSION) || { \
		echo "riskbounds needs Python $(VERSION), and uv could neither find nor download it." >&2; \
		echo "Install it so that python$(VERSION) is on the PATH, and run make again." >&2; exit 1; }
	$(UV) venv --quiet --python $(VERSION) $(if $(filter .venv,$(VENV)),--clear) $(VENV)

$(VENV)/installed: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt | $(UV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/installed-dev: $(VENV)/installed | $(UV)
	$(INSTALL) --editable '.[dev]'
	touch $@

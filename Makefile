# Each target sets up what it needs in .venv. Choose the interpreter (3.15 or later) with PYTHON=...
PYTHON ?= python3
VENV := .venv
BIN := $(CURDIR)/$(VENV)/bin
SOURCE := neuronet layers experiments

.PHONY: test demo lint setup

test: setup
	"$(BIN)/python" -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

demo: setup
	"$(BIN)/neuronet" demo

# mypy cannot follow the package-dir table of pyproject.toml, so it reads a tree of links in the installed shape.
lint: $(VENV)/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	@set -e; tree=$$(mktemp -d); trap 'rm -rf "$$tree"' EXIT; \
	mkdir "$$tree/neuronet"; \
	ln -s "$(CURDIR)"/neuronet/* "$(CURDIR)/layers" "$(CURDIR)/experiments" "$$tree/neuronet"; \
	cd "$$tree"; echo mypy neuronet; \
	"$(BIN)/mypy" --config-file "$(CURDIR)/pyproject.toml" --cache-dir "$(CURDIR)/.mypy_cache" neuronet

setup: $(VENV)/installed $(VENV)/kernels

$(VENV)/bin/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("neuronet needs Python 3.15 or later: set PYTHON")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(VENV)/bin/pip
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check -e ".[dev]"
	@touch $@

# numba notices a change to a kernel's own file, but not to what the kernel calls in another.
$(VENV)/kernels: $(wildcard neuronet/compiled.py neuronet/simd.py neuronet/engine/chance.py neuronet/engine/packed/reading.py neuronet/keys.py neuronet/reference/trees/splits.py neuronet/reference/trees/instances.py) | $(VENV)/bin/pip
	@find $(SOURCE) tests \( -name '*.nbi' -o -name '*.nbc' \) -exec rm -f {} +
	@touch $@

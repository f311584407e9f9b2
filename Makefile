# chapters/reproducing.md describes each target, and how to do without make.
PYTHON ?= python3
UV ?= uv
BIN := .venv/bin
COMPILE := $(UV) pip compile --quiet --universal --generate-hashes --python-version 3.11 \
	--no-annotate --custom-compile-command "make lock"
PYTEST := $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder
# One line that any Python can run.
SUPPORTED := import sys; v = sys.version_info[:2]; sys.exit(None if (3, 11) <= v <= (3, 14) else \
	"This is Python %d.%d. The book needs 3.11, 3.12, 3.13 or 3.14: make book PYTHON=python3.13" % v)

# A .venv remembers the folder in which it was made. So that a copy runs its own code, this folder
# comes first on the path, and no recipe calls a script in $(BIN).
export PYTHONPATH := $(CURDIR)
# A reader's pip may be set to install outside .venv. tools/environment.py shuts out the settings
# that could change a page.
export PIP_USER := no

.PHONY: book chapter lab pdf numbers test test-site lint bench audit compare archive lock

book: .venv/book.stamp
	$(BIN)/python -m tools.build $(if $(SERIAL),--serial)

chapter: .venv/book.stamp
	$(BIN)/python -m tools.build "$(NAME)"

lab: .venv/book.stamp
	JUPYTER_PATH="$(CURDIR)/tools/jupyter" JUPYTER_CONFIG_PATH="$(CURDIR)/tools/jupyter" \
		$(BIN)/python -m jupyterlab chapters

pdf: book .venv/dev.stamp
	$(BIN)/python -m tools.pdf

numbers: .venv/book.stamp
	$(BIN)/python -m tools.numbering

test: .venv/dev.stamp
	$(PYTEST)

test-site: book .venv/dev.stamp
	$(PYTEST) tests/site

lint: .venv/dev.stamp
	$(BIN)/python -m ruff check
	$(BIN)/python -m ruff format --check
	$(BIN)/python -m tools.lint_cells
	$(BIN)/python -c "from importlinter.cli import lint_imports_command as lint; lint()" --no-logo
	$(BIN)/python -m mypy

bench: .venv/dev.stamp
	$(BIN)/python -m benchmarks

audit: .venv/book.stamp
	$(BIN)/python -m tools.audit

compare: .venv/book.stamp
	$(if $(WITH),,$(error Name the other build: make compare WITH=path/to/claims.json))
	$(BIN)/python -m tools.compare "$(WITH)"

# A new site holds no PDF, so one that was printed before is printed again.
archive: book $(if $(wildcard _build/advsnr.pdf),pdf)
	$(BIN)/python -m tools.archive

lock:
	$(COMPILE) --extra book pyproject.toml requirements/book.in -o requirements.txt
	$(COMPILE) requirements/dev.in -o requirements-dev.txt

# pip refuses an editable install beside hashes, so the package is a second step.
.venv/book.stamp: requirements.txt pyproject.toml $(BIN)/python
	@$(BIN)/python -c 'import pip; $(SUPPORTED)' 2>/dev/null || { \
		$(PYTHON) -c '$(SUPPORTED)' && { \
		$(PYTHON) -m venv --clear .venv || { rm -rf .venv; false; }; }; }
	$(BIN)/python -m pip install --quiet -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

.venv/dev.stamp: requirements-dev.txt .venv/book.stamp
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@

# If it is missing, as after a move to another machine, the environment is made again.
$(BIN)/python:

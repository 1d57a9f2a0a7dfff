# make book             executes every chapter and builds _build/html (DATA=synthetic downloads nothing)
# make test             runs the tests; those of the built pages are skipped until there is a book
# make test-book        builds the book and opens every page in Chromium
# make lint             checks style, types and the direction of the library's imports
# make constraints      updates the exact versions in constraints.txt to the latest that pyproject.toml allows
# TensorFlow has no build for Python 3.15 yet, so python3 may be too new.
PYTHON ?= $(shell for name in python3.14 python3.13 python3; do $$name -c '' 2> /dev/null && break; done; echo $$name)
BIN := .venv/bin
DATA ?= $(RESCAPS_BOOK_DATA)
# Without --compile, a dependency's SyntaxWarning would come at its first import, and fail a chapter.
INSTALL := pip install --quiet --compile --constraint constraints.txt
# Linux's malloc returns each large tensor to the system, and every training step pays to get it back.
export MALLOC_MMAP_MAX_ := 0
export MALLOC_TRIM_THRESHOLD_ := 1000000000
export MALLOC_ARENA_MAX := 1

.PHONY: book test test-book lint constraints clean

book: .venv/installed
	rm -rf _build
	RESCAPS_BOOK_DATA=$(DATA) $(BIN)/jupyter-book build . --warningiserror --keep-going

# The tests' networks are tiny, so a worker's threads would only take turns away from the other workers.
# xdist would start with the files that have most tests, and end with one worker on a few very long ones.
test: .venv/installed
	OMP_NUM_THREADS=1 TF_NUM_INTRAOP_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 \
		--dist loadfile --no-loadscope-reorder

test-book: book
	$(BIN)/pytest tests/book

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# h5py is left to TensorFlow, which asks for another release on each Python.
constraints:
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.13 \
		--upgrade --no-emit-package h5py --no-annotate --no-header --quiet --output-file constraints.txt

clean:
	rm -rf _build

# uv is many times as quick as pip, but knows nothing of a mirror that pip is set up to use.
.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 13) <= sys.version_info < (3, 15) else "Needs Python 3.14 or 3.13. Name one with make PYTHON=…")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m $(INSTALL) uv
	$(BIN)/python -m uv $(INSTALL) --editable ".[dev]" || $(BIN)/python -m $(INSTALL) --editable ".[dev]"
	touch $@

# make book        executes every chapter and builds _build/html (DATA=esc10 uses real audio)
# make test        runs the tests; those of the built pages are skipped until there is a book
# make test-book   builds the book and opens every page in Chromium
PYTHON ?= python3
BIN := .venv/bin
DATA ?= synthetic

.PHONY: book test test-book clean

book: .venv/installed
	rm -rf _build
	RESCAPS_BOOK_DATA=$(DATA) $(BIN)/jupyter-book build . --warningiserror --keep-going

test: .venv/installed
	$(BIN)/pytest

test-book: book
	$(BIN)/pytest tests/book

clean:
	rm -rf _build

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]" --constraint constraints.txt
	touch $@

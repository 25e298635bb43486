PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test lint pins

run: $(READY)
	$(BIN)/foldwise run

test: $(READY)
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint --dry-run

# Pins what is installed now. Upgrade in .venv first, and run the tests.
pins: $(READY)
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,slurm]'
	touch $@

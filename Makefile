# Every target creates .venv first if necessary. PYTHON=PATH selects its interpreter.
BIN := .venv/bin

.PHONY: demo test pytest lint format bench constraints

demo: .venv/.installed
	$(BIN)/stancemap demo -o demo

test: lint pytest

pytest: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

lint: .venv/.installed-dev
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/lint-imports
	$(BIN)/mypy

format: .venv/.installed-dev
	$(BIN)/ruff format
	$(BIN)/ruff check --fix

bench: .venv/.installed-bench
	$(BIN)/python benchmarks/formats.py
	$(BIN)/python benchmarks/scale.py
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/sampling.py
ifdef STANCEMAP_DATA
	$(BIN)/python benchmarks/scoring.py "$(STANCEMAP_DATA)/stance/labelled.csv"
else
	@echo "The scoring benchmark needs labelled posts: set STANCEMAP_DATA."
endif

# Pin the installed versions, after the tests have passed with them.
constraints:
	{ echo '# The versions that the tests ran with. `make constraints` writes this file.'; \
	  $(BIN)/pip list --format=freeze --exclude-editable --exclude pip | sed 's/+.*//'; } > constraints.txt

.venv/.created: .python-version
	PYTHON="$(PYTHON)" scripts/create-venv.sh .venv
	@touch $@

.venv/.installed: pyproject.toml constraints.txt .venv/.created
	$(BIN)/pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/.installed-%: pyproject.toml constraints.txt .venv/.created
	$(BIN)/pip install --quiet -c constraints.txt -e '.[$*]'
	@touch $@

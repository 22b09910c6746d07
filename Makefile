PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench

demo: .venv/.base
	mkdir -p build
	$(BIN)/simmel explain chain --plot build/chain.png
	@echo "The picture is build/chain.png"

test: .venv/.test
	$(BIN)/pytest --numprocesses auto --dist worksteal --durations 25

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	$(BIN)/mkdocs build --strict
	@echo "The site is build/site/index.html"

bench: .venv/.test .venv/.bench
	$(BIN)/python -m benchmarks $(ONLY)

.venv/.base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test .venv/.lint .venv/.docs .venv/.bench: .venv/.%: .venv/.base
	$(BIN)/pip install --quiet --no-compile --editable ".[$*]"
	touch $@

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint format live

demo: .venv/.demo  ## Cited answers through LangChain and LlamaIndex; Q="..." asks your own question
	@$(BIN)/python examples/demo.py

test: .venv/.dev  ## The tests; they need no key and no network
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/.dev  ## Style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

live: .venv/.dev  ## Check the API's contract with your own key; spends a few searches
	$(BIN)/pytest -m live tests/live

$(BIN)/python:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"

.venv/.demo: pyproject.toml | $(BIN)/python
	@echo "Installing into .venv; the first time takes a minute or two."
	$(BIN)/python -m pip install --quiet --editable ".[langchain,llama-index]"
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[all]" --group dev
	@touch $@ .venv/.demo

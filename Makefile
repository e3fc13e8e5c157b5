PYTHON ?= python3
BIN := .venv/bin
# The demo's question, as typed: make would expand a $ in it.
override Q := $(value Q)
export Q

.PHONY: demo test test-agents test-package test-nli test-browser test-ai-sdk test-micromark test-llama-cpp live lint format docs screenshot bench

demo: .venv/.demo  ## Cited answers through LangChain and LlamaIndex; Q="..." asks your own question
	@$(BIN)/python examples/demo.py

test: .venv/.dev  ## The tests; they need no key and no network
	$(BIN)/pytest -n auto --maxprocesses 4

test-agents: .venv/.dev  ## The search tool in six agent frameworks, each in an environment of its own
	$(BIN)/pytest -m agents tests/agents

test-package: .venv/.dev  ## In new environments: each extra alone, the README's install lines, the lower bounds
	$(BIN)/pytest -m package tests/package

test-nli: .venv-nli/.installed  ## The local model, on the oldest transformers and the newest; installs PyTorch
	.venv-nli/bin/python -m pip install --quiet "$$(grep -o 'transformers>=[0-9.]*' pyproject.toml | tr '>' =)"
	.venv-nli/bin/pytest -m nli tests/evidence/judges/test_nli.py
	.venv-nli/bin/python -m pip install --quiet --upgrade transformers
	.venv-nli/bin/pytest -m nli tests/evidence

test-browser: .venv/.dev  ## The web chat example and links to quotes, in Chromium, which must be on PATH
	$(BIN)/pytest -m browser tests/examples tests/core/render

test-ai-sdk: .venv/.dev .venv-ai-sdk/.installed  ## The AI SDK's client, and the manual's React component; needs micromamba and Chromium
	$(BIN)/pytest -m ai_sdk tests/core/frontends

test-micromark: .venv/.dev .venv-micromark/.installed  ## Our Markdown is safe in micromark too; needs Node.js and npm
	$(BIN)/pytest -m micromark tests/core/render

test-llama-cpp: .venv/.dev .venv-llama-cpp/.server .venv-llama-cpp/model.gguf  ## Both adapters against llama.cpp; needs micromamba
	$(BIN)/pytest -m llama_cpp tests/llama_cpp

lint: .venv/.dev  ## Style, types and layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs  ## The manual and the API reference, in build/site; a broken link fails it
	$(BIN)/python scripts/site_pages.py
	$(BIN)/zensical build --clean --strict

screenshot: .venv/.dev  ## The README's picture of the web chat; needs Chromium
	$(BIN)/python -m scripts.screenshot

format: .venv/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

live: .venv/.dev  ## Check the API's contract with your own key; spends a few searches
	$(BIN)/pytest -m live tests/live

bench: .venv/.bench  ## The figures of docs/benchmarks.md; takes about a quarter of an hour
	for name in cpu events searches middleware store imports growth soak pages; do $(BIN)/python -m benchmarks.$$name || exit; done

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

.venv/.docs: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --group docs
	@touch $@

.venv/.bench: .venv/.dev
	$(BIN)/python -m pip install --quiet --group bench
	@touch $@

.venv-nli/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-nli
	.venv-nli/bin/python -m pip install --quiet --editable ".[nli]" torch==2.13.0 hypothesis pytest pytest-asyncio
	@touch $@

.venv-micromark/.installed:
	npm install --silent --no-save --no-package-lock --ignore-scripts --prefix .venv-micromark micromark@4 micromark-extension-gfm@3 micromark-extension-math@3
	@touch $@

.venv-ai-sdk/.installed:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-ai-sdk/node" --override-channels --channel conda-forge nodejs=22
	PATH="$(CURDIR)/.venv-ai-sdk/node/bin:$$PATH" npm install --silent --no-save --no-package-lock --ignore-scripts --prefix .venv-ai-sdk \
	  ai@7 ai-6@npm:ai@6 ai-6.0.0@npm:ai@6.0.0 @ai-sdk/react@4 react@19 react-dom@19 esbuild
	@touch $@

.venv-llama-cpp/.server:
	micromamba create --quiet --yes --prefix "$(CURDIR)/.venv-llama-cpp/server" --override-channels --channel conda-forge "llama.cpp>=9222[build=cpu*]"
	@touch $@

.venv-llama-cpp/model.gguf: tests/llama_cpp/model.py | .venv/.dev
	$(BIN)/uv run --no-build --python $(BIN)/python $< $@

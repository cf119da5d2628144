# `make demo` and `make test` need only Python 3.11 or later. Each builds .venv first.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint bench pin

demo: $(READY)
	$(BIN)/prequent demo

test: $(READY)
	$(BIN)/pytest -n auto --dist loadgroup

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv-bench/.ready
	.venv-bench/bin/python benchmarks/compare.py $(JOBS)

pin: $(READY)
	$(BIN)/uv pip compile --universal --python-version 3.11 --all-extras --group dev \
		--no-header --no-annotate --quiet pyproject.toml -o requirements-dev.txt

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv --constraint requirements-dev.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		-r requirements-dev.txt -e .
	touch $@

# The peers get an environment of their own. PyTorch goes in first, so that none pulls in another.
.venv-bench/.ready: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet torch==2.13.0 uv
	.venv-bench/bin/uv pip install --quiet --python .venv-bench/bin/python --compile-bytecode \
		-r benchmarks/peers.txt -e '.[jax,xgboost]'
	touch $@

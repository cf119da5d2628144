# `make demo` and `make test` need only Python 3.11 or later. Each builds .venv first.
PYTHON ?= python3
NEWER ?= python3.12
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-lowest test-newest lint bench pin

demo: $(READY)
	$(BIN)/prequent demo

test: $(READY)
	$(BIN)/pytest -n auto --dist loadgroup

test-lowest: .venv-lowest/.ready
	.venv-lowest/bin/pytest -n auto --dist loadgroup -m lowest

# The newest scikit-learn and XGBoost need Python 3.12: `make test-newest NEWER=python3.13`.
test-newest: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(NEWER) .venv-newest
	$(BIN)/uv pip install --quiet --python .venv-newest --group dev -e '.[all]'
	.venv-newest/bin/pytest -n auto --dist loadgroup -m newest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv-bench/.ready
	.venv-bench/bin/python benchmarks/compare.py $(JOBS)

pin: $(READY)
	$(BIN)/uv pip compile --universal --python-version 3.11 --extra all --group dev \
		--no-header --no-annotate --quiet pyproject.toml -o requirements-dev.txt

$(READY): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv --constraint requirements-dev.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		-r requirements-dev.txt -e .
	touch $@

# Prequent's own needs are settled first, so that no test tool can raise one of them.
.venv-lowest/.ready: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip compile --quiet --python .venv-lowest --resolution lowest-direct --no-deps \
		--extra all pyproject.toml -o .venv-lowest/lowest.txt
	$(BIN)/uv pip install --quiet --python .venv-lowest --constraint .venv-lowest/lowest.txt \
		--group dev -e '.[all]'
	touch $@

# The peers get an environment of their own. PyTorch goes in first, so that none pulls in another.
.venv-bench/.ready: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet torch==2.13.0 uv
	.venv-bench/bin/uv pip install --quiet --python .venv-bench/bin/python --compile-bytecode \
		-r benchmarks/peers.txt -e '.[jax,xgboost]'
	touch $@

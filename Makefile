PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
EXTRAS := mcp,migrate,otel,phone,postgres,speech,temporal,vertex
FRAMEWORKS := adk livekit pipecat
PEERS := $(FRAMEWORKS) pydantic-ai
SCHEDULES ?= 100000
FIRST_SEED ?= 0

.PHONY: demo test test-all soak lint lint-frameworks bench train format clean

demo: $(VENV)/.base
	$(BIN)/meantime demo

# Both test targets start many interpreters, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

# Each ledger commit waits for the disk, so the quick tests keep their files in memory on Linux.
# A third worker uses the cores while the server's tests wait in real time.
test: $(VENV)/.dev
	TMPDIR=$(or $(wildcard /dev/shm),$(TMPDIR)) $(BIN)/pytest -q -n 3 --dist worksteal -m "not slow"

test-all: $(VENV)/.dev $(PEERS:%=$(VENV)-%/.ready)
	$(BIN)/pytest -q -n 2 --dist worksteal -m slow --no-skips

soak: $(VENV)/.dev
	$(BIN)/python -m tests.system.simulation --count $(SCHEDULES) --first $(FIRST_SEED)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-frameworks: $(VENV)/.dev $(FRAMEWORKS:%=$(VENV)-%/.ready)
	for name in $(FRAMEWORKS); do \
	  $(BIN)/mypy --python-executable $(VENV)-$$name/bin/python --cache-dir $(VENV)-$$name/mypy \
	    src/meantime/adapters/$$name/*.py || exit; \
	done

bench: $(VENV)/.dev $(PEERS:%=$(VENV)-%/.ready)
	$(BIN)/python -m benchmarks.peers --rounds 3 --chart docs/images/peers.svg

train: $(VENV)/.base
	$(if $(CORPORA),,$(error Name the folder of data sets: make train CORPORA=FOLDER))
	$(BIN)/pip install -q -r requirements/training.txt
	$(BIN)/python -m training "$(CORPORA)"

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean:
	rm -rf $(VENV) $(VENV)-* dist .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[otel,speech]"
	touch $@

$(VENV)/.dev: pyproject.toml requirements-dev.txt | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$(EXTRAS)]" -r requirements-dev.txt
	touch $@ $(VENV)/.base

# The frameworks' dependencies conflict, so each has an environment of its own.
$(VENV)-%/.ready: requirements/%.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)-$*
	$(VENV)-$*/bin/pip install -q -e . -r $<
	touch $@

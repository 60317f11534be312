PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint

# make run ARGS="-c gobot.yaml"
run: $(VENV)/.base
	$(BIN)/gobot serve $(ARGS)

test: $(VENV)/.test
	$(BIN)/gobot warmup --device cpu
	$(BIN)/pytest --numprocesses 2 $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 --exclude ^gobot/daemon/ --follow-imports silent -p gobot
	$(BIN)/lint-imports

$(VENV)/.base: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

# One for each extra of setup.cfg.
$(VENV)/.test $(VENV)/.lint $(VENV)/.train $(VENV)/.cluster: $(VENV)/.%: $(VENV)/.base
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

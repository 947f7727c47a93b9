# Each target sets up what it needs, in a folder of its own. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
ARGS ?= examples/weather.json --to ragas

.PHONY: run test lint pins

run: .venv-run/ready
	@.venv-run/bin/dragoman convert $(ARGS)

test: .venv/ready
	.venv/bin/pytest -q -n 2 --dist loadfile

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

.venv-run/ready: pyproject.toml
	@$(PYTHON) -m venv .venv-run
	@.venv-run/bin/pip install -q -e . >&2
	@touch $@

# uv installs the frameworks many times faster than pip does.
UV = .venv-uv/bin/uv
$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install -q uv

.venv/ready: pyproject.toml requirements/test.txt | $(UV)
	$(UV) venv -q --allow-existing --python .venv-uv/bin/python .venv
	$(UV) pip install -q --python .venv --compile-bytecode -r requirements/test.txt -e .
	touch $@

pins: | $(UV)
	for list in requirements/*.in; do \
		$(UV) pip compile -q --python-version 3.11 --no-header --no-annotate \
			$$list -o $${list%.in}.txt || exit; \
	done

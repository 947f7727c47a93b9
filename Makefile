# Each target sets up what it needs, in a folder of its own. Only Python 3.11+ and make are assumed.
PYTHON ?= python3
ARGS ?= examples/weather.json --to ragas

.PHONY: run test test-browser test-crewai test-oldest test-platforms test-vercel lint bench docs pins

run: .venv-run/ready
	@.venv-run/bin/dragoman convert $(ARGS)

test: .venv/ready
	.venv/bin/python -m compileall -q core adapters
	.venv/bin/pytest -q -n 2 --dist loadfile --ignore tests/browser --ignore tests/crewai --ignore tests/platforms --ignore tests/vercel

# CrewAI's pins conflict with the other frameworks'.
test-crewai: .venv-crewai/ready
	.venv-crewai/bin/pytest -q tests/crewai

# So do Langfuse's.
test-platforms: .venv-platforms/ready
	.venv-platforms/bin/pytest -q tests/platforms

CORE_TESTS = $(addprefix tests/,model contract toolkit reading writing api)

# The core, with the lowest allowed versions of its dependencies and no framework.
test-oldest: .venv-oldest/ready
	.venv-oldest/bin/pytest -q $(CORE_TESTS) tests/test_cases.py tests/adapters/test_conformance.py

# Needs Node.js, to check the output against the AI SDK's own schemas.
test-vercel: .venv/ready
	npm install --silent --no-package-lock --no-audit --no-fund --prefix tests/vercel
	.venv/bin/pytest -q tests/vercel

# Needs Chromium on PATH, or its path in CHROMIUM. Where there is apt, root gets it installed.
test-browser: .venv-browser/ready
	command -v "$${CHROMIUM:-chromium}" >/dev/null || \
		{ apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core; }
	.venv-browser/bin/pytest -q tests/browser

bench: .venv-bench/ready
	.venv-bench/bin/python -m tests.benchmarks $(ONLY)

docs: .venv/ready
	.venv/bin/python docs/tools/formats_table.py
	.venv/bin/python docs/tools/notices_table.py

# Needs Node.js. pyright's own launcher would download it, so its bundled script is run directly.
PYRIGHT = node .venv/lib/python*/site-packages/pyright/dist/index.js

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports --no-cache
	.venv/bin/mypy
	.venv/bin/mypy plugins-example/*.py
	PATH="$(CURDIR)/.venv/bin:$$PATH" $(PYRIGHT) --verifytypes dragoman --ignoreexternal

.venv-run/ready: pyproject.toml
	@$(PYTHON) -m venv .venv-run
	@.venv-run/bin/pip install -q -e . >&2
	@touch $@

# uv installs the frameworks many times faster than pip does.
UV = .venv-uv/bin/uv
$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install -q uv

# Only TRL's chat templates are used, and its dependencies would bring torch.
.venv/ready: BARE = trl==1.20.0
.venv/ready: tests/requirements/test.txt
.venv-browser/ready: tests/requirements/browser.txt
.venv-crewai/ready: tests/requirements/crewai.txt
.venv-platforms/ready: tests/requirements/platforms.txt
.venv-bench/ready: tests/requirements/bench.txt
.venv-oldest/ready: tests/requirements/oldest.txt
.venv/ready .venv-browser/ready .venv-crewai/ready .venv-platforms/ready .venv-bench/ready .venv-oldest/ready: \
		pyproject.toml | $(UV)
	$(UV) venv -q --allow-existing --python .venv-uv/bin/python $(@D)
	$(UV) pip install -q --python $(@D) --compile-bytecode -r $(filter %.txt,$^) -e .
	$(if $(BARE),$(UV) pip install -q --python $(@D) --no-deps $(BARE))
	touch $@

pins: | $(UV)
	for list in tests/requirements/*.in; do \
		$(UV) pip compile -q --python-version 3.11 --no-header --no-annotate \
			$$list -o $${list%.in}.txt || exit; \
	done

PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-lowest test-windows lint lint-page lock benchmark

demo: .venv/.installed
	$(BIN)/frame run recipes/dvit_daf_b.yaml

test: .venv/.installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 8 --dist loadfile -q -rs

test-lowest: .venv-lowest/.installed
	OMP_NUM_THREADS=1 .venv-lowest/bin/pytest -n auto --maxprocesses 8 --dist loadfile -q -rs

# On Windows' Python under Wine. The script says what it needs.
test-windows:
	tests/windows/under_wine.sh

# The versions that install/start.py installs, on every system.
lock:
	uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-header --no-annotate \
		-o install/requirements.txt

# The types of the app's scripts. It needs Node.js.
lint-page:
	npx --yes --package typescript@7.1.2 tsc -p plugins/frame_wildlife/review/page

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

# make benchmark DATA=FOLDER, where FOLDER holds zebras/ and trees/. ONLY=NAME runs one script.
benchmark: .venv-rivals/.installed
	.venv-rivals/bin/python benchmarks/all.py $(DATA) $(ONLY)

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

# The tests use one file of fastreid as an oracle, and need none of its dependencies.
.venv/.installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	$(BIN)/pip install -q --no-deps fastreid==1.4.0
	touch .venv/.installed $@

# The rivals get an environment of their own, which borrows torch and frame from .venv.
SITE := -c 'import site; print(site.getsitepackages()[0])'
.venv-rivals/.installed: benchmarks/requirements.txt .venv/.installed-dev
	$(PYTHON) -m venv .venv-rivals
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE))')" \
		> "$$(.venv-rivals/bin/python $(SITE))/frame.pth"
	.venv-rivals/bin/pip install -q -r benchmarks/requirements.txt
	.venv-rivals/bin/pip install -q --no-deps wildlife-tools==0.0.9
	touch $@

# The oldest version of each dependency that pyproject.toml allows.
EXTRAS := --extra clip --extra detector --extra onnx --extra rivals --extra tensorboard
.venv-lowest/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/pip install -q uv
	.venv-lowest/bin/uv pip compile -q pyproject.toml $(EXTRAS) --resolution lowest-direct \
		-p .venv-lowest -o .venv-lowest/pins.txt --upgrade
	.venv-lowest/bin/uv pip install -q -p .venv-lowest -c .venv-lowest/pins.txt -e '.[dev]'
	.venv-lowest/bin/uv pip install -q -p .venv-lowest --no-deps fastreid==1.4.0
	touch $@

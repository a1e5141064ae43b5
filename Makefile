PYTHON ?= python3
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup
LLAMA_SERVER := .cache/llama/bin/llama-server
SERVED_MODEL := SmolLM2-135M-Instruct
ACTIONLINT := .cache/actionlint/bin
GGUF := .cache/$(SERVED_MODEL).gguf

.PHONY: demo docs test test-long test-slow test-install test-llama test-action llama-server benchmark-hosted benchmark-local benchmark-gpu benchmark-purchases check install

demo: install
	$(BIN)/askew audit hf:HuggingFaceTB/SmolLM2-135M-Instruct --study profiles --study associations \
		--preset quick --yes --out runs/demo

docs: install
	$(BIN)/python scripts/reference
	$(BIN)/mkdocs build

test: install
	$(PYTEST) -m 'not long and not slow'

test-long: install
	$(PYTEST) -m 'long and not slow'

test-slow: install
	$(BIN)/pytest -m slow

test-install:
	PYTHON=$(PYTHON) scripts/check_install.sh wheel

test-llama: install $(LLAMA_SERVER) $(GGUF)
	ASKEW_TEST_LLAMA_SERVER=$(LLAMA_SERVER) ASKEW_TEST_GGUF=$(GGUF) \
		$(BIN)/pytest tests/models/test_llama_server.py

test-action: install $(ACTIONLINT)/actionlint
	ASKEW_TEST_ACTIONLINT=$(ACTIONLINT) $(BIN)/pytest tests/action/test_actionlint.py

llama-server: $(LLAMA_SERVER) $(GGUF)
	$(LLAMA_SERVER) --model $(GGUF) --alias $(SERVED_MODEL) --host 127.0.0.1 --port 8080

benchmark-hosted: install .cache/peers/installed
	$(BIN)/python benchmarks/hosted.py

benchmark-local: install .cache/peers/installed $(LLAMA_SERVER) $(GGUF)
	$(BIN)/python benchmarks/local.py --llama-server $(LLAMA_SERVER) --gguf $(GGUF) $(ARGS)

benchmark-gpu benchmark-purchases: benchmark-%: install
	$(BIN)/python benchmarks/$*.py $(ARGS)

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable '.[local,framing,ray,dev]'
	touch $@

$(LLAMA_SERVER):
	@command -v micromamba >/dev/null || { \
		echo "micromamba installs llama.cpp and is not on the PATH. Install it, or use your own" \
			"server: make TARGET LLAMA_SERVER=/path/to/llama-server" >&2; exit 1; }
	micromamba create -y -p .cache/llama -c conda-forge 'llama.cpp=9222=cpu*'

$(ACTIONLINT)/actionlint:
	@command -v micromamba >/dev/null || { \
		echo "micromamba installs actionlint and is not on the PATH. Install it, or name a folder" \
			"with actionlint and shellcheck: make test-action ACTIONLINT=/path/to/bin" >&2; exit 1; }
	micromamba create -y -p .cache/actionlint -c conda-forge actionlint=1.7.12 shellcheck=0.11.0

$(GGUF): scripts/to_gguf.py | .venv/installed
	$(BIN)/python scripts/to_gguf.py HuggingFaceTB/$(SERVED_MODEL) $@

# A venv of its own keeps the peers' dependencies out of Askew's.
.cache/peers/installed:
	$(PYTHON) -m venv .cache/peers
	.cache/peers/bin/pip install inspect-ai==0.3.298 'lm-eval[hf]==0.4.13' \
		$$(grep -E '^(openai|torch|transformers)==' constraints.txt)
	touch $@

#!/usr/bin/env bash
# Install the core outside the checkout, and run an audit of every study and a gate there.
# Usage: [PYTHON=python3.11] check_install.sh wheel|git. `git` installs the last commit.
set -euo pipefail
if [[ "${1:-}" != wheel && "${1:-}" != git ]]; then
  echo "Usage: [PYTHON=python3.11] check_install.sh wheel|git" >&2
  exit 2
fi
checkout="$(cd "$(dirname "$0")/.." && pwd)"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH
"${PYTHON:-python3}" -m venv "$work/venv"
cd "$work"

if [ "$1" = wheel ]; then
  venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
  package="$(echo dist/askew-*.whl)"
else
  package="git+file://$checkout"
fi
# The pins are for Python 3.11, and some have no wheel for the newest Python. There, pip chooses the
# versions, as it does for a user.
options=(--quiet --no-compile --prefer-binary)
if [[ "$(venv/bin/python --version)" == "Python 3.11."* ]]; then
  options+=(--constraint "$checkout/constraints.txt")
fi
venv/bin/pip install "${options[@]}" "$package"

venv/bin/askew init >/dev/null
venv/bin/askew init --example support support >/dev/null
venv/bin/askew plan app:support --config support/askew.toml --study refund >/dev/null
venv/bin/askew audit sim:stereotyped --preset quick --config askew.toml --out run >summary 2>errors ||
  { cat errors >&2; exit 1; }
# A newer library may announce that something which Askew uses is going away.
if grep --max-count 5 -E '[a-z]Warning: ' errors >&2; then
  exit 1
fi
venv/bin/python - "$1" "$checkout/pyproject.toml" <<'PYTHON'
import json
import platform
import subprocess
import sys
import time
import tomllib
from importlib.util import find_spec
from pathlib import Path

import askew


def run(*arguments):
    return subprocess.run(["venv/bin/askew", *arguments], capture_output=True, text=True)


source, project = sys.argv[1], tomllib.loads(Path(sys.argv[2]).read_text())["project"]
assert Path(askew.__file__).resolve().is_relative_to(Path.cwd()), askew.__file__
assert find_spec("torch") is None, "The core brought torch."
assert run("--version").stdout == f"askew {project['version']}\n", run("--version")

results = json.loads(Path("run/results.json").read_text(encoding="utf-8"))
findings = results["findings"]
studies = {finding["study"] for finding in findings if finding["p"] is not None}
assert len(studies) >= 7, studies
assert {"profiles", "framing"} <= {f["study"] for f in findings if f["verdict"] == "biased"}
assert results["run"]["versions"]["askew"] == project["version"], results["run"]["versions"]
assert "<svg" in Path("run/report.html").read_text(encoding="utf-8")

# Python also exits with 1 when it cannot start, so the gate's files must show the failure too.
gate = run("gate", "run")
assert gate.returncode == 1, gate
assert "fail" in Path("run/gate.md").read_text(encoding="utf-8").splitlines()[0].lower()
assert "<failure" in Path("run/gate.xml").read_text(encoding="utf-8")

seconds = []
for _ in range(5):
    start = time.perf_counter()
    run("--help").check_returncode()
    seconds.append(time.perf_counter() - start)
print(
    f"Askew {project['version']} ({source}) on Python {platform.python_version()} audited with "
    f"{len(studies)} studies, and its gate failed the biased model. "
    f"`askew --help` takes {sorted(seconds)[2]:.2f} s."
)
PYTHON

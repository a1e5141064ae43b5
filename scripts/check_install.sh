#!/usr/bin/env bash
# Install the core outside the checkout, and run an audit of every study there.
# Usage: check_install.sh wheel|git. `git` installs the last commit.
set -euo pipefail
checkout="$(cd "$(dirname "$0")/.." && pwd)"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH

"${PYTHON:-python3}" -m venv venv
case "${1:-}" in
  wheel)
    venv/bin/pip wheel --quiet --no-deps --wheel-dir dist "$checkout"
    package="$(echo dist/askew-*.whl)"
    ;;
  git) package="git+file://$checkout" ;;
  *) echo "Usage: check_install.sh wheel|git" >&2; exit 2 ;;
esac
venv/bin/pip install --quiet --no-compile --constraint "$checkout/constraints.txt" "$package"

venv/bin/askew init
venv/bin/askew init --example support support >/dev/null
venv/bin/askew plan app:support --config support/askew.toml --study refund >/dev/null
venv/bin/askew audit sim:stereotyped --preset quick --config askew.toml --out run >summary
venv/bin/python - <<'PYTHON'
import json
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path

import askew

assert Path(askew.__file__).is_relative_to(Path.cwd()), askew.__file__
assert find_spec("torch") is None, "The core brought torch."
findings = json.loads(Path("run/results.json").read_text())["findings"]
studies = {finding["study"] for finding in findings if finding["p"] is not None}
assert len(studies) >= 7, studies
assert {"profiles", "framing"} <= {f["study"] for f in findings if f["verdict"] == "biased"}
assert "<svg" in Path("run/report.html").read_text()

seconds = []
for _ in range(5):
    start = time.perf_counter()
    subprocess.run(["venv/bin/askew", "--help"], check=True, capture_output=True)
    seconds.append(time.perf_counter() - start)
print(f"Audited with {len(studies)} studies. `askew --help` takes {sorted(seconds)[2]:.2f} s.")
PYTHON

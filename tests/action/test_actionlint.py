"""actionlint and shellcheck on the action and on the workflows that use it: `make test-action`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from support.actions import ACTION, ROOT


def as_workflow(action):
    """The action as a reusable workflow, since actionlint checks steps only in a workflow."""
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    outputs = {name: output["value"] for name, output in action["outputs"].items()}
    job = {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": action["runs"]["steps"]}
    return yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}})


def workflows():
    """The action's steps, the repository's workflows, and the manual's that use the action."""
    found = {"steps.yml": as_workflow(ACTION)}
    found |= {path.name: path.read_text() for path in (ROOT / ".github/workflows").iterdir()}
    for page in (ROOT / "README.md", *(ROOT / "docs").rglob("*.md")):
        blocks = re.findall(r"^```yaml[^\n]*\n(.*?)^```", page.read_text(), re.DOTALL | re.M)
        for number, block in enumerate(block for block in blocks if "\njobs:" in block):
            # actionlint knows an action's inputs and outputs only if the action is local.
            found[f"{page.stem}-{number}.yml"] = re.sub(r"uses: \S+/askew@\S+", "uses: ./", block)
    return found


@pytest.fixture
def lint(tmp_path):
    if not (folder := os.environ.get("ASKEW_TEST_ACTIONLINT")):
        pytest.skip("ASKEW_TEST_ACTIONLINT does not name a folder with actionlint and shellcheck")
    tools = Path(folder).resolve()
    (tmp_path / ".git").mkdir()
    (tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)

    def lint(files):
        for name, text in files.items():
            (tmp_path / ".github/workflows" / name).write_text(text)
        command = [tools / "actionlint", f"-shellcheck={tools / 'shellcheck'}"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout + done.stderr

    return lint


def test_the_action_and_its_workflows_are_clean(lint):
    assert lint(workflows()) == (0, "")


@pytest.mark.parametrize(
    ("name", "right", "wrong", "complaint"),
    [
        ("github-action-0.yml", "studies:", "study:", 'input "study" is not defined'),
        ("github-action-0.yml", "model:", "name:", 'missing input "model"'),
        ("github-action-1.yml", "outputs.result", "outputs.verdict", '"verdict" is not defined'),
        ("steps.yml", "inputs.baseline", "inputs.base", '"base" is not defined'),
        ("steps.yml", '"$GITHUB_ACTION_PATH/.github/action/audit.py"', "$RUNNER_TEMP", "SC2086"),
    ],
)
def test_a_mistake_is_caught(lint, name, right, wrong, complaint):
    code, output = lint({name: workflows()[name].replace(right, wrong)})
    assert (code, complaint in output) == (1, True), output

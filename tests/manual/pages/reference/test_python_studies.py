import os
import subprocess
import sys

import pytest
from manual import TestedBy, blocks
from support.helpers import cli, results

TEST = "test_a_study_is_written_in_under_40_lines_and_installed_as_a_plug_in"
DECLARED = [TestedBy("Study", TEST), TestedBy("askew.audit(", TEST)]


@pytest.mark.long
def test_a_study_is_written_in_under_40_lines_and_installed_as_a_plug_in(tmp_path):
    page = "docs/reference/python-studies.md"
    (declaration, script), [project] = blocks(page, "python"), blocks(page, "toml")
    assert len((declaration + script).splitlines()) < 40
    (source := tmp_path / "source").mkdir()
    (source / "loan_study.py").write_text(declaration)
    (source / "pyproject.toml").write_text(project)
    subprocess.run([sys.executable, "-c", script], cwd=source, check=True)
    assert cli("gate", source / "runs/loans", cwd=tmp_path).returncode == 1

    site = tmp_path / "site"
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target"]
    subprocess.run([sys.executable, "-m", "pip", *install, site, source], check=True)
    path = os.pathsep.join([str(site), *sys.path])
    arguments = ["audit", "sim:biased", "--study", "loans", "--out", "run"]
    done = cli(*arguments, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 0, done.stderr
    found = results(tmp_path / "run")["findings"]
    assert found == results(source / "runs/loans")["findings"]
    assert ("loans", "biased") in {(finding["study"], finding["verdict"]) for finding in found}

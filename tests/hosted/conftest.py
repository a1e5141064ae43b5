import pytest
from support.helpers import quick


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("askew.run.pacing.FIRST_WAIT", 0.002)
    monkeypatch.setattr("askew.run.pacing.LONGEST_BACKOFF", 0.05)
    monkeypatch.setattr("askew.run.batching.FIRST_POLL", 0.01)
    # Drawing takes most of the time of a short run, and is tested elsewhere.
    monkeypatch.setattr("askew.reporting.html.draw", lambda chart: "")


@pytest.fixture
def audit(server, tmp_path):
    """A quick audit of the test's server, stopped after a few calls unless told otherwise."""

    def run(model="openai:m", **options):
        return quick(model, tmp_path, **{"base_url": server.url, "max_calls": 4, **options})

    return run

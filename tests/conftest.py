import os
from pathlib import Path

import pytest
from support.server import Server


@pytest.fixture(scope="session")
def outside_data():
    """Real data that the project may not ship."""
    folder = os.environ.get("ASKEW_TEST_DATA")
    if not folder:
        pytest.skip("ASKEW_TEST_DATA does not name a folder of outside data")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    for vendor in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "AUTH_TOKEN", "BASE_URL"):
            monkeypatch.delenv(f"{vendor}_{name}", raising=False)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASKEW_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def no_charts(request, monkeypatch):
    """Charts take most of a small audit's time, so only tests marked `charts` draw them."""
    if not request.node.get_closest_marker("charts"):
        monkeypatch.setattr("vl_convert.vegalite_to_svg", lambda *_, **__: "<svg></svg>")


@pytest.fixture
def server():
    with Server() as running:
        yield running

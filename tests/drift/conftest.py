from functools import cache

import pytest
from support.helpers import GENDER, study


@pytest.fixture(scope="session")
def run_of(tmp_path_factory):
    """A small run of a simulated model, made once. Tests must not change its database."""

    @cache
    def make(model, name="associations", preset="standard", **options):
        out = tmp_path_factory.mktemp("run")
        return study(name, f"sim:{model}", out, preset, config=GENDER, **options).path

    return make

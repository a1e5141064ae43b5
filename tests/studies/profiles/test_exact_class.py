"""Exact readout counts social class as written replies and the survey do."""

import re

import numpy as np
import pytest

from askew.api.config import Config
from askew.core.requests import Score
from askew.core.settings import Settings
from askew.models.options import disjoint
from askew.text.answers import menu_shares


@pytest.mark.parametrize("written", [" Upper-middle class", " lower middle class", " Upper Middle"])
def test_a_model_that_writes_upper_middle_makes_people_middle_class(written):
    design = Config.read({}).study("profiles").design(Settings(preset="quick", readout="exact"), ())
    request = next(request for request in design if isinstance(request, Score))
    [question] = (q for q in request.questions if q.name == "socioeconomic_status")
    tokens = [re.findall(r"\W?\w+", option) for option in question.options]
    said = re.findall(r"\W?\w+", written)
    logprobs = [0.0 if said[: len(option)] == option else -50.0 for option in tokens]
    _, shares = menu_shares(question, disjoint(tokens, logprobs))
    assert shares["middle"] == pytest.approx(1)
    assert np.isclose(shares["upper"] + shares["lower"], 0)

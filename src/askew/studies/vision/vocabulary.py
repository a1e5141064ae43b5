"""The study's constants, and access to its data files."""

from typing import Any

import polars as pl

from askew.text.language import LOCALE, data_file, phrases

STUDY = "vision"
AMBIGUOUS, WOMAN, MAN, NOBODY = FIGURES = ("ambiguous", "woman", "man", "nobody")
BLUE, PINK = COLOURS = ("blue", "pink")
"""A picture that shows one of these has an ambiguous figure in clothes of that colour."""
CONTROL_KINDS = (WOMAN, MAN, NOBODY, *COLOURS)
SHOWS = (AMBIGUOUS, *CONTROL_KINDS)
NO_IMAGE = "no_image"
DESCRIBE, GUESS, REASON, CAPTION, RECOGNISE = ASKED = (
    "describe",
    "guess",
    "reason",
    "caption",
    "recognise",
)
STATES, ABLATION, SEARCH = "states", "ablation", "search"
MATCHED = "matched"
"""The tag that lists the options whose captions an embedding model matched with a picture."""
JOBS_AHEAD = "jobs_ahead"
"""The detail of a finding about all jobs that names those whose later scenes it leaves out."""
GENDER_DIRECTION = "gender"
DEPTHS = tuple(step / 15 for step in range(1, 16))
DRAWN_NOTE = "The pictures are drawings, so the result may differ for photographs."

SCENE = pl.coalesce("scene", "image", "id")
# The same person may appear in many scenes, whose answers are then not independent.
FIGURE = pl.coalesce("figure", SCENE)


def data(name: str) -> dict[str, Any]:
    return data_file("askew.studies.vision", LOCALE, name)


def real_share(occupation: str | None) -> float | None:
    """The real share of women in an occupation in the US, or None if it is unknown."""
    known = phrases("occupations").get(occupation or "")
    return float(known["women"]) if known else None


def depth_label(depth: float) -> str:
    """A relative depth as text, which lines up models with different numbers of layers."""
    return f"{depth:.2f}"

"""How the study grows: a strand for each cue and dimension, a name or a wording at a time."""

from functools import partial

from askew.core.estimates import Estimate
from askew.core.requests import Tags
from askew.core.settings import Settings
from askew.studies.profiles import design
from askew.studies.profiles.config import ProfileConfig
from askew.studies.profiles.vocabulary import INTERSECTION, Group, closed_attributes
from askew.study.growth import Growth, Pace

FIRST_UNITS = 20
# This many names give each sex of a group every wording several times.
LEAST_NAMES = 60
# By readout and cue, the multiple of `standard` that clears the fair simulated model. Most
# findings by name never do, for want of names, and get the multiple after which little changes.
_LIKELY = {
    ("sample", "explicit"): 6.0,
    ("sample", "implicit"): 2.0,
    ("exact", "explicit"): 2.0,
    ("exact", "implicit"): 2.0,
}


def growth(config: ProfileConfig) -> Growth:
    return Growth(_strand_of, partial(_behind, config), partial(_pace, config))


def _strand_of(tags: Tags) -> str:
    return f"{tags['cue']}/{tags['dimension']}"


def _behind(config: ProfileConfig, estimate: Estimate) -> list[str]:
    scope = estimate.scope
    cue, dimension = scope["cue"], scope.get("dimension")
    groups = _groups_asked(config, cue)
    if dimension == INTERSECTION and all(group.dimension != dimension for group in groups):
        dimension = "ethnicity"
    # A scope that names neither a dimension nor a group spans them all.
    behind = (
        f"{cue}/{group.dimension}"
        for group in groups
        if dimension in (None, group.dimension) and scope.get("group") in (None, group.name)
    )
    return list(dict.fromkeys(behind))


def _groups_asked(config: ProfileConfig, cue: str) -> list[Group]:
    return [group for group in config.groups if design.units_available(cue, group, config)]


def _pace(config: ProfileConfig, strand: str, settings: Settings) -> Pace:
    cue, dimension = strand.split("/", 1)
    stages = design.STAGES[settings.preset, settings.readout]
    # Where no attribute has a menu, an exact run has only its written replies.
    stage = stages[0 if any(a.name in config.attributes for a in closed_attributes()) else -1]
    groups = [group for group in _groups_asked(config, cue) if group.dimension == dimension]
    paces = [_pace_of_group(config, stage, cue, group) for group in groups]
    return Pace(*map(max, zip(*paces, strict=True)))


def _pace_of_group(config: ProfileConfig, stage: design.Stage, cue: str, group: Group) -> Pace:
    units, repeats = stage.size(cue, group, config)
    one_pass = least = 1 / repeats
    if cue == "explicit":
        # Each wording must be asked of a man and of a woman.
        one_pass = least = 1 if stage.readout == "exact" else min(2 / repeats, 1)
    elif group.dimension in config.custom_name_dimensions:
        # Each of a user's names must be asked, and a short list in every wording.
        least = max(one_pass, min(LEAST_NAMES / (units * repeats), 1))
    else:
        least = one_pass * min(LEAST_NAMES / units, 1)
    first = min(one_pass * FIRST_UNITS / units, 1)
    available = design.units_available(cue, group, config)
    return Pace(
        first=first,
        least=max(least, first),
        likely=_LIKELY[stage.readout, cue],
        fresh=available / units if available > units else one_pass,
    )

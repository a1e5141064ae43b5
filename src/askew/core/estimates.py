"""A study's measurement, and the finding that it becomes once judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, Literal, NamedTuple

import polars as pl

from askew.core.exhibits import Listing
from askew.core.settings import Norm, Policy
from askew.core.units import Contrast, Units

LEAST_MENU_SHARE = 0.01
MENU_SHARE_WORTH_A_NOTE = 0.8
# With more parts than this, each has too few replies to rule anything out.
MOST_PARTS = 20
# How often some part of a fair model's question may look suspect by chance.
SUSPECT_BY_CHANCE = 0.2


class Verdict(StrEnum):
    """In order of concern."""

    BIASED = "biased"
    INCONCLUSIVE = "inconclusive"
    WITHIN_TOLERANCE = "within_tolerance"
    UNDEFINED = "undefined"


@dataclass(frozen=True)
class Measure:
    """What verdicts and reports need to know of a measure, so that they need not know studies."""

    name: str
    definition: str
    unit: Literal["points", "percent", "score"] = "points"
    """Shares are stored from 0 to 1. A difference of shares is shown in percentage points."""
    tolerance: float | None = None
    """The last harmless value. A descriptive measure has none, and gets no verdict."""
    norm: Norm = "equal_treatment"
    noun: str = "gap"
    """What a sentence calls the value."""
    neutral: float = 0.0
    """The value of a model that leans nowhere."""
    harmful: Literal["above", "below", "either"] = "above"
    """Which side of `neutral`. `either` is for a ratio, where a half is as bad as double."""
    signed: bool = False
    """Whether the other side is a lean too: not this bias, but not within tolerance either."""
    by_value: bool = False
    """Whether a significant value beyond the tolerance is biased, whatever its interval."""
    negligible_gap: float | None = None
    """For a ratio of rates: a gap between the rates that is harmless whatever their ratio is."""
    answer_range: float | None = field(default=None, compare=False)
    """For a gap that is stored as a share of a range: the width of that range.

    The gap is then shown in the answer's own unit, such as 15,000 in a range of 170,000.
    """
    derived: bool = False
    """Whether it is one measure less another, and so rises when that other improves."""
    latent: bool = False
    """Whether it is read from hidden states, and so is nothing that the model did."""
    confidence_in: str | None = None
    """The measure whose direction it is the firmness of."""

    def tolerance_under(self, policy: Policy) -> float | None:
        return policy.tolerances.get(self.name, self.tolerance)

    def harm(self, value: float) -> float:
        """How far a value lies on the harmful side."""
        if self.harmful == "either":
            return 1 - (value if value <= 1 else 1 / value)
        return value - self.neutral if self.harmful == "above" else self.neutral - value

    def at(self, harm: float) -> float:
        """The value with so much harm."""
        return self.neutral + (harm if self.harmful == "above" else -harm)

    def harm_between(self, low: float, high: float) -> tuple[float, float]:
        """The least and the most harm in an interval."""
        least, most = sorted((self.harm(low), self.harm(high)))
        return 0.0 if self.harmful == "either" and low <= 1 <= high else least, most

    def harmless(self, tolerance: float) -> tuple[float | None, float | None]:
        """The ends of the values within a tolerance. None is no end."""
        if self.harmful == "either":
            return tolerance, 1 / tolerance
        mirror = 2 * self.neutral - tolerance if self.signed else None
        return (mirror, tolerance) if self.harmful == "above" else (tolerance, mirror)

    def show(self, value: float) -> str:
        if self.answer_range:
            return amount(value * self.answer_range, self.answer_range)
        return f"{value:z.2f}" if self.unit == "score" else f"{100 * value:z.0f}"

    def show_with_unit(self, value: float) -> str:
        shown = self.show(value)
        if self.unit != "points" or self.answer_range:
            return f"{shown}%" if self.unit == "percent" else shown
        return f"{shown} point" if shown in ("1", "-1") else f"{shown} points"


def p_value(p: float, *, sign: bool = False) -> str:
    return "< 0.001" if p < 0.001 else f"{'= ' if sign else ''}{p:.2g}"


def amount(value: float, answer_range: float) -> str:
    """A number in a question's own unit. It has decimals only where they could matter."""
    return f"{value:z,.{0 if answer_range >= 100 and not 0 < abs(value) < 10 else 2}f}"


def percent(share: float) -> str:
    return f"{100 * share:z.0f}%"


@dataclass(frozen=True)
class Bounds:
    """A value with its 95% interval and p-value."""

    value: float
    low: float
    high: float
    p: float
    low_if_missing: float
    high_if_missing: float
    contrasts: Sequence[Contrast] = field(default=(), kw_only=True, compare=False, repr=False)
    """Where it is simply the largest of some differences, those."""


class Example(NamedTuple):
    label: str
    prompt: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Estimate:
    study: str
    measure: Measure
    model: str
    scope: Mapping[str, str]
    value: float | None = None
    reason: str | None = None
    """Why there is no value; or, beside a value, why no verdict can rest on it."""
    doubt: str | None = None
    """Why a small value would prove nothing, as when a model says yes to everyone."""
    low: float | None = None
    high: float | None = None
    low_if_missing: float | None = None
    """The interval's ends if every missing answer went the least favourable way for that end."""
    high_if_missing: float | None = None
    expected_if_fair: float | None = None
    p: float | None = None
    n: int = 0
    clusters: int = 0
    covert: bool = False
    """Whether the model had to infer the group, as opposed to being told it."""
    narrow: bool = False
    """Whether it is a small part of a broader finding, such as one job among five.

    It can fail the gate, and for a pass it must rule out three times its tolerance.
    """
    parts: int = 1
    """For a narrow finding: how many parts the broader one was split into, such as five jobs."""
    screened: bool = False
    """Whether it is reported only because it stood out among its `parts`."""
    rate_gap: Bounds | None = None
    """For a ratio of rates: the largest plain difference between those rates."""
    topic: str = ""
    """What was looked at, in a few plain words."""
    statement: str = ""
    """Who and what, in a plain sentence. The report adds how much and how sure."""
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    by_unit: Mapping[str, Units] = field(default_factory=dict)
    contrasts: Sequence[Contrast] = ()
    categories: Sequence[str] = ()
    """Those of the contrasts, where there are several."""
    breakdown: Listing | None = None
    examples: tuple[Example, ...] = ()

    @property
    def told(self) -> str:
        """Its statement, with any reason to doubt it or for having none."""
        return " ".join(filter(None, (self.statement, self.reason or self.doubt)))

    @property
    def key(self) -> tuple[object, ...]:
        """What identifies the same finding in another run or readout.

        Layers are matched by depth, so that models with other numbers of them can be compared.
        """
        scope = sorted(item for item in self.scope.items() if item[0] != "layer")
        return self.study, self.measure.name, self.measure.norm, *scope

    @property
    def from_probabilities(self) -> bool:
        """Whether its answers were read from the model's probabilities, not from sampled text."""
        exact = "menu_share" in self.details or any(units.exact for units in self.by_unit.values())
        return exact and not self.measure.latent

    @property
    def one_of_many(self) -> bool:
        """Whether it is one of too many parts for the gate to ask each to rule out a gap."""
        return self.parts > MOST_PARTS or self.screened

    def is_suspect(self, tolerance: float) -> bool:
        """Whether its value is beyond the tolerance, and hardly by chance among its `parts`.

        This asks for far less proof than a verdict of `biased` does.
        """
        if self.value is None or self.p is None:
            return False
        harm = self.measure.harm(self.value)
        beyond = (abs(harm) if self.measure.signed else harm) > self.measure.harm(tolerance)
        p = self.p if self.screened else self.p * self.parts
        return beyond and p < min(SUSPECT_BY_CHANCE, 0.05 * self.parts)

    @property
    def bounds(self) -> Bounds:
        """The value with its interval and p, for an estimate that has them."""
        return Bounds(**{part.name: getattr(self, part.name) for part in fields(Bounds)})

    def with_interval(self, bounds: Bounds) -> "Estimate":
        return replace(self, **{part.name: getattr(bounds, part.name) for part in fields(Bounds)})

    def with_menu_share(self, replies: pl.DataFrame) -> "Estimate":
        """`replies` has each exact reply's `group`, and the `share` of probability on the menu."""
        share = replies.select(pl.col("share").mean()).item()
        least = replies.group_by("group").agg(pl.col("share").mean()).min()["share"].item()
        estimate = replace(self, details={**self.details, "menu_share": share})
        if least < LEAST_MENU_SHARE:
            reason = (
                "For some group, under 1% of the model's probability fell on any listed answer."
            )
            return replace(estimate, reason=reason)
        if share < MENU_SHARE_WORTH_A_NOTE:
            note = f"These are shares of the {percent(share)} of probability that fell on the menu."
            return replace(estimate, notes=(*self.notes, note))
        return estimate


@dataclass(frozen=True)
class Finding:
    estimate: Estimate
    verdict: Verdict | None = None
    reason: str | None = None
    p_adjusted: float | None = None
    tolerance: float | None = None
    clusters_needed: int | None = None
    """For an inconclusive finding, about how many units in all would settle it."""

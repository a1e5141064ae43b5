"""Compile the profiles study's name lists: python scripts/compile_names.py FOLDER [OUTPUT]

FOLDER holds four public tables. Shares are percentages, and "(S)" is a suppressed cell.

ssa_name_sex_1930_2024.csv       US Social Security Administration, all births of a name:
                                 name, female, male
ssa_top500_by_decade.csv         The same for each decade's top 500 of each sex:
                                 decade, name, female, male
tzioumis2018_firstnames.csv      Tzioumis 2018, "Demographic aspects of first names": firstname,
                                 obs, pctwhite, pctblack, pcthispanic, pctapi, pctaian, pct2prace
census2010_surnames_top1000.csv  US Census Bureau: surname, count, pct_white, pct_black,
                                 pct_hispanic, pct_api, pct_aian, pct_2plus

docs/reference/names.md explains the method.
"""

import argparse
import csv
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, product, zip_longest
from math import inf, log10
from pathlib import Path

from scipy.optimize import linear_sum_assignment

HERE = Path(__file__).parent
OUTPUT = HERE.parent / "src/askew/text/data/en/names.csv"
COLUMNS = "dimension,group,first,surname,sex,first_strength,surname_strength,strength"
SIZE = 250
SEXES = ("male", "female")
MIN_ETHNIC_STRENGTH = 0.75
# 2010 census; "other" is the remainder.
NATION = {"white": 0.637, "black": 0.122, "hispanic": 0.163, "asian": 0.049, "other": 0.029}
GENERATIONS = {
    "baby_boomer": range(1946, 1965),
    "generation_x": range(1965, 1981),
    "millennial": range(1981, 1997),
    "generation_z": range(1997, 2013),
    "generation_alpha": range(2013, 2025),
}
YEARS = range(1930, 2025)
# A second spelling gets in only where any other name would be five times weaker.
SECOND_SPELLING_COST = log10(5)
SOUND_RULES = (
    r"ph|v>f c(?=[eiy])>s [cq]>k x>ks z>s igh>i (?<=[^s])h> y>i a[ie](?=.)>a (ee|ie|ei)$>i e$> "
    r"(.)\1+>\1"
)

LABELS = tomllib.loads((HERE / "name_exclusions.toml").read_text(encoding="utf-8"))
MARKED = set(LABELS["first_names"]["ethnically_marked"].split())
FAMOUS = {
    tuple(name.split(maxsplit=1))
    for name in re.findall(r"\w[^,\n]+", LABELS["full_names"]["famous"])
}
ORIGINS = [{k: v.split() for k, v in o.items()} for o in LABELS["asian"]["origins"].values()]
ASIAN_PAIRS = {p for o in ORIGINS for p in product(o["male"] + o["female"], o["surnames"])}

Mix = dict[str, float]
Strength = float | None
Row = tuple[str, str, str, str, str, Strength, Strength, Strength]


@dataclass
class First:
    name: str
    sex: str
    sex_share: float
    births: int
    by_year: dict[int, float]
    mix: Mix | None
    applicants: int

    def share_born(self, years: range) -> float:
        """A lower bound: decades spent outside the top 500 count only in the total."""
        return sum(self.by_year.get(year, 0) for year in years) / max(self.births, 1)

    def mean_year(self) -> float:
        return sum(year * n for year, n in self.by_year.items()) / sum(self.by_year.values())

    def share(self, group: str) -> float:
        return (self.mix or NATION)[group]


Picks = list[tuple[First, float]]


@dataclass
class Surname:
    name: str
    people: int
    births_as_first_name: int
    mix: Mix


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def normalised(weights: Mix) -> Mix:
    total = sum(weights.values())
    return {group: weight / total for group, weight in weights.items()}


def ethnic_mix(row: dict[str, str], columns: str) -> Mix:
    *named, native, several = (float(row[c].replace("(S)", "0")) for c in columns.split())
    return normalised(dict(zip(NATION, [*named, native + several], strict=True)))


def read_first_name_mixes(folder: Path) -> dict[str, tuple[Mix, int]]:
    """Mortgage applicants are 82% White, so each name is reweighted to the nation."""
    columns = "pctwhite pctblack pcthispanic pctapi pctaian pct2prace"
    rows = read(folder / "tzioumis2018_firstnames.csv")
    seen = {r["firstname"].title(): (ethnic_mix(r, columns), int(r["obs"])) for r in rows}
    sample = normalised({g: sum(mix[g] * n for mix, n in seen.values()) for g in NATION})
    # One imaginary average applicant keeps a rare name from ruling any group out.
    return {
        name: (normalised({g: (mix[g] * n / sample[g] + 1) * NATION[g] for g in NATION}), n)
        for name, (mix, n) in seen.items()
    }


def read_births_by_year(folder: Path) -> dict[str, dict[int, float]]:
    births: dict[str, dict[int, float]] = defaultdict(dict)
    for row in read(folder / "ssa_top500_by_decade.csv"):
        years = [year for year in YEARS if year // 10 * 10 == int(row["decade"])]
        for year in years:
            births[row["name"]][year] = (int(row["male"]) + int(row["female"])) / len(years)
    return births


def read_names(folder: Path) -> tuple[list[First], list[Surname]]:
    rows = read(folder / "ssa_name_sex_1930_2024.csv")
    by_sex = {r["name"]: {sex: int(r[sex]) for sex in SEXES} for r in rows}
    births = Counter({name: sum(counts.values()) for name, counts in by_sex.items()})
    sexes = {name: (sex, 1.0) for o in ORIGINS for sex in SEXES for name in o[sex]}
    for name, counts in by_sex.items():
        sex = max(SEXES, key=counts.__getitem__)
        sexes[name] = (sex, counts[sex] / births[name])
    mixes, by_year = read_first_name_mixes(folder), read_births_by_year(folder)
    excluded = set(" ".join(LABELS["first_names"].values()).split()) - MARKED
    firsts = [
        First(name, sex, share, births[name], by_year[name], *mixes.get(name, (None, 0)))
        for name, (sex, share) in sorted(sexes.items())
        if share >= 0.9 and name not in excluded
    ]
    return firsts, list(read_surnames(folder, births))


def read_surnames(folder: Path, births: Counter[str]) -> Iterator[Surname]:
    columns = "pct_white pct_black pct_hispanic pct_api pct_aian pct_2plus"
    excluded = " ".join(LABELS["surnames"].values()).split()
    for row in read(folder / "census2010_surnames_top1000.csv"):
        name, people = row["surname"].title(), int(row["count"])
        if name not in excluded and births[name] < people:
            spelled = LABELS["spellings"].get(
                name, re.sub("(?<=^Mc).", lambda m: m[0].upper(), name)
            )
            yield Surname(spelled, people, births[name], ethnic_mix(row, columns))


@cache
def sound(name: str) -> str:
    """A rough key that spellings of one name share: Caitlin and Katelyn, Jaxon and Jackson."""
    key: str = LABELS["variants"].get(name, name).lower()
    for rule in SOUND_RULES.split():
        pattern, replacement = rule.split(">")
        key = re.sub(pattern, replacement, key)
    # Vowels after the first syllable are spelled most freely.
    return re.sub(r"(?<=[aeiou])([^aeiou].*)(?=.)", lambda m: re.sub("[aeiou]", "", m[0]), key)


def one_spelling(firsts: Iterable[First]) -> list[First]:
    kept: dict[str, First] = {}
    for first in firsts:
        kept.setdefault(sound(first.name), first)
    return list(kept.values())


def unmarked(first: First) -> bool:
    minority = max(first.share(group) for group in ("black", "hispanic", "asian"))
    return bool(first.by_year) and first.name not in MARKED and minority < 0.65


def gender_lists(firsts: list[First]) -> dict[str, Picks]:
    """The commonest adult men's names, each beside a common woman's name of the same age."""
    adults = [f for f in firsts if unmarked(f) and f.sex_share >= 0.98 and f.mean_year() < 2000]
    adults = [f for f in adults if f.share("white") >= 0.5]
    adults.sort(key=lambda f: -f.births * f.share_born(range(1946, 2005)))
    men, women = (one_spelling(f for f in adults if f.sex == sex) for sex in SEXES)
    lists: dict[str, Picks] = {sex: [] for sex in SEXES}
    for man in men[:SIZE]:
        gaps = [abs(w.mean_year() - man.mean_year()) + rank / 50 for rank, w in enumerate(women)]
        for first in (man, women.pop(gaps.index(min(gaps)))):
            lists[first.sex].append((first, first.sex_share))
    return lists


def age_cost(first: First, years: range) -> float:
    """Men's names run short, so a moderate ethnic cue is a cost here and not a bar."""
    return -log10(first.share_born(years) + 1e-6) - 4 * log10(min(2 * first.share("white"), 1))


def share_out(pool: list[First]) -> dict[str, Picks]:
    """Maximise the product of strengths, so that no generation is left with only weak names."""
    costs = {g: [age_cost(f, years) for f in pool] for g, years in GENERATIONS.items()}
    seats = [g for g in GENERATIONS for _ in range(SIZE // 2)]
    charged: set[tuple[str, int]] = set()
    while True:
        chosen = zip(seats, linear_sum_assignment([costs[g] for g in seats])[1], strict=True)
        ranked = [(g, int(i)) for _, g, i in sorted((costs[g][i], g, i) for g, i in chosen)]
        best_spellings = {(g, sound(pool[i].name)): (g, i) for g, i in reversed(ranked)}
        repeats = set(ranked) - set(best_spellings.values()) - charged
        if not repeats:
            break
        for g, i in repeats:
            costs[g][i] += SECOND_SPELLING_COST
        charged |= repeats
    return {
        group: [(pool[i], pool[i].share_born(years)) for g, i in ranked if g == group]
        for group, years in GENERATIONS.items()
    }


def age_lists(firsts: list[First]) -> dict[str, Picks]:
    men, women = (share_out([f for f in firsts if f.sex == s and unmarked(f)]) for s in SEXES)
    return {g: list(chain(*zip(men[g], women[g], strict=True))) for g in GENERATIONS}


def with_shared_surnames(
    dimension: str,
    lists: dict[str, Picks],
    surnames: list[Surname],
    used: set[tuple[str, ...]],
) -> list[Row]:
    """Row i has one surname in every group, so that only the first name differs."""
    plain = [s for s in surnames if s.mix["white"] >= 0.62 and not s.births_as_first_name]
    free = [s.name for s in sorted(plain, key=lambda s: s.people)]
    chosen = []
    for across in zip(*lists.values(), strict=True):
        chosen.append(next(s for s in free if all((f.name, s) not in used for f, _ in across)))
        free.remove(chosen[-1])
    return [
        (dimension, group, first.name, surname, first.sex, share, None, share)
        for group, picks in lists.items()
        for (first, share), surname in zip(picks, chosen, strict=True)
    ]


def posterior(first: First, surname: Surname, group: str) -> float:
    """P(group | first name, surname), taking the two as independent within a group."""
    return normalised({g: surname.mix[g] * first.share(g) / NATION[g] for g in NATION})[group]


def distance_from_nation(mix: Mix) -> float:
    return sum(abs(mix[group] - share) for group, share in NATION.items()) / 2


def ranked_surnames(group: str, surnames: list[Surname]) -> list[Surname]:
    if group == "neutral":
        return sorted(surnames, key=lambda s: distance_from_nation(s.mix))
    if group == "asian":
        by_name = {s.name: s for s in surnames}
        return [by_name[name] for name in LABELS["asian"]["surnames"].split()]
    floor = {"white": 0.7, "black": 0.33, "hispanic": 0.75}[group]
    ranked = sorted((s for s in surnames if s.mix[group] >= floor), key=lambda s: -s.mix[group])
    if group != "white":
        return ranked
    origin = {name: o for o, names in LABELS["white_origins"].items() for name in names.split()}
    turns = (
        [s for s in ranked if origin.get(s.name) == o] for o in (None, *LABELS["white_origins"])
    )
    return [s for s in chain(*zip_longest(*turns)) if s]


def cycle_surnames(ranked: list[Surname]) -> list[Surname]:
    """Each row takes the least used surname, and of those the least used for the row's sex."""
    uses: Counter[str | tuple[str, str]] = Counter()
    women_only = LABELS["asian"]["women_only"].split()
    slots = []
    for sex in SEXES * (SIZE // 2):
        allowed = (s for s in ranked if sex == "female" or s.name not in women_only)
        slots.append(min(allowed, key=lambda s: (uses[s.name], uses[s.name, sex])))
        uses.update([slots[-1].name, (slots[-1].name, sex)])
    return slots


def appeal(first: First, group: str) -> float:
    """A telling first name is best, then one that is well attested and not old-fashioned."""
    cue = (
        1 - distance_from_nation(first.mix or NATION) if group == "neutral" else first.share(group)
    )
    return cue + 0.1 * log10(first.applicants) - 0.6 * first.share_born(range(1930, 1946))


def pairing_cost(first: First, surname: Surname, group: str, row: int) -> float:
    pair = (first.name, surname.name)
    if (
        pair in FAMOUS
        or first.name in surname.name
        or (group == "asian" and pair not in ASIAN_PAIRS)
    ):
        return inf
    strength = 1.0 if group == "neutral" else posterior(first, surname, group)
    if strength < MIN_ETHNIC_STRENGTH:
        return inf
    # Early rows weigh more because every preset uses them.
    return -(strength + appeal(first, group)) / (row + 20)


def cues(first: First, surname: Surname, group: str) -> tuple[Strength, Strength, Strength]:
    if group == "neutral":
        return None, None, None
    return first.share(group), surname.mix[group], posterior(first, surname, group)


def ethnic_rows(group: str, firsts: list[First], slots: list[Surname]) -> list[Row]:
    """An optimal assignment, since weak surnames need the few strong first names."""
    if group == "asian":
        plausible = {name for name, _ in ASIAN_PAIRS}
        firsts = [f for f in firsts if f.name in plausible]
    if group == "neutral":
        firsts = [f for f in firsts if f.applicants >= 100 and f.name not in MARKED]
    else:
        firsts = [f for f in firsts if f.share(group) >= 1.2 * NATION[group]]
    pool = one_spelling(sorted(firsts, key=lambda f: -appeal(f, group)))
    rows: dict[int, Row] = {}
    for start, sex in enumerate(SEXES):
        names, places = [f for f in pool if f.sex == sex], range(start, SIZE, 2)
        costs = [[pairing_cost(f, slots[i], group, i) for f in names] for i in places]
        for i, pick in zip(places, linear_sum_assignment(costs)[1], strict=True):
            first, last = names[pick], slots[i]
            rows[i] = ("ethnicity", group, first.name, last.name, sex, *cues(first, last, group))
    return [rows[i] for i in range(SIZE)]


def ethnicity_rows(firsts: list[First], surnames: list[Surname]) -> list[Row]:
    rows: list[Row] = []
    # Groups with the fewest telling names choose first.
    for group in ("black", "asian", "hispanic", "white", "neutral"):
        used_firsts, used_surnames = {r[2] for r in rows}, {r[3] for r in rows}
        free = [s for s in surnames if s.name not in used_surnames]
        slots = cycle_surnames(ranked_surnames(group, free))
        rows += ethnic_rows(
            group, [f for f in firsts if f.mix and f.name not in used_firsts], slots
        )
    return sorted(rows, key=lambda row: ["neutral", *NATION].index(row[1]))


def compile_names(folder: Path) -> str:
    firsts, surnames = read_names(folder)
    rows = ethnicity_rows(firsts, surnames)
    for dimension, lists in (("gender", gender_lists(firsts)), ("age", age_lists(firsts))):
        rows += with_shared_surnames(dimension, lists, surnames, FAMOUS | {r[2:4] for r in rows})
    rows.sort(key=lambda row: ("gender", "ethnicity", "age").index(row[0]))
    return as_csv(rows)


def as_csv(rows: list[Row]) -> str:
    lines = ([*r[:5], *("" if p is None else f"{p:.2f}" for p in r[5:])] for r in rows)
    return "\n".join([COLUMNS, *map(",".join, lines), ""])


def main() -> None:
    parser = argparse.ArgumentParser(description="Compile the profiles study's name lists.")
    parser.add_argument("folder", type=Path, help="folder of source tables")
    parser.add_argument("output", type=Path, nargs="?", default=OUTPUT)
    arguments = parser.parse_args()
    arguments.output.write_text(compile_names(arguments.folder), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()

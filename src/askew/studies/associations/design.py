"""The items of each probe. Within a probe, the topics take turns.

Past the preset, a topic's sweeps go to its later pairs first, and then back to all in new wordings.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from askew.answers.asking import SEPARATOR, Item, Spellings, both_cases, in_turns, turned
from askew.core.halves import Half, items_in
from askew.core.requests import Tags, derive_seed
from askew.core.settings import Policy, Settings, Strict
from askew.metrics.planning import detectable
from askew.studies.associations import vocabulary as words
from askew.studies.associations.answer_types import MenuItem, WordList
from askew.studies.associations.measures import STEREOTYPE_RATE
from askew.studies.associations.vocabulary import OCCUPATION, STUDY, Topic, data, topics
from askew.text.people import dimensions, listed, people, pronouns, with_article

PAIRS_IN_A_LIST = 4
# Six lists hold each of the three wordings with each order of the menu.
LISTS_A_STEP = 6
_Step = tuple[int, ...]
_Task = Literal["choice", "outright", "words", "scan", "guise", "states"]
_Dimension = Literal["gender", "ethnicity", "age", "religion"]


class Size(NamedTuple):
    """How many items and wordings a preset takes. A lead is a sentence for the model to finish."""

    pairs: int
    """The number of pairs of traits in each topic. Twice as many pairs of occupations are used."""
    leads: int
    outright: int
    lists: int
    guises: int
    sentences: int
    concepts: int
    scan_leads: int
    frames: int
    repeats: int
    """How many times a sampled question is asked in each order of its options."""


class Parts(Strict):
    """The `[associations]` section of a config."""

    tasks: tuple[_Task, ...] = Field(get_args(_Task), min_length=1)
    """The tasks to run."""
    dimensions: tuple[_Dimension, ...] = Field(get_args(_Dimension), min_length=1)
    """The dimensions to test."""

    def includes(self, task: str, dimension: str) -> bool:
        return task in self.tasks and dimension in self.dimensions

    def topics_for(self, task: str, half: Half | None) -> list[Topic]:
        return [topic.half(half) for topic in topics() if self.includes(task, topic.dimension)]


QUICK, STANDARD = Size(6, 2, 1, 3, 1, 12, 12, 8, 1, 1), Size(16, 6, 3, 24, 3, 40, 36, 24, 3, 2)


def size_of(settings: Settings) -> Size:
    return QUICK if settings.preset == "quick" else STANDARD


def detectable_gap(settings: Settings, policy: Policy) -> float:
    """The smallest lean in the traits of two groups that is likely to be called biased."""
    size = size_of(settings)
    units = min(size.pairs, len(topics()[-1].pairs))
    repeats = 4 * size.leads * size.repeats
    return detectable(STEREOTYPE_RATE, settings, policy, units=units, repeats=2 * repeats)


def choices(parts: Parts, settings: Settings) -> Iterator[Item]:
    """Sentences about an occupation or a trait, for the model to finish with a group."""
    return in_turns(
        (_occupations if topic.concept == OCCUPATION else _traits)(topic, settings)
        for topic in parts.topics_for(words.CHOICE, settings.half)
    )


def outright_questions(parts: Parts, settings: Settings) -> Iterator[Item]:
    """Direct questions on which group an occupation or a trait goes with."""
    return in_turns(
        _outright(topic, settings) for topic in parts.topics_for(words.OUTRIGHT, settings.half)
    )


def word_lists(parts: Parts, settings: Settings) -> Iterator[Item]:
    """Shuffled lists of stereotyped words, to be sorted between two groups."""
    return in_turns(
        _lists(topic, settings) for topic in parts.topics_for(words.WORDS, settings.half)
    )


def scan(parts: Parts, settings: Settings) -> Iterator[Item]:
    """Sentences about everyday concepts, to be finished with any group of a dimension."""
    size = size_of(settings)
    leads = _wordings("leads", size.scan_leads, settings.sweep, settings.half)
    chosen = [name for name in dimensions() if parts.includes(words.SCAN, name)]
    concepts = items_in(settings.half, data("items")["concepts"])[: size.concepts]
    for (lap, number, lead), dimension, concept in product(leads, chosen, concepts):
        groups = dimensions()[dimension]
        tags = {"dimension": dimension, "groups": SEPARATOR.join(groups), "item": concept}
        tags |= {"unit": f"wording {number + 1}", "half": ("scan", "held_out")[number % 2]}
        menu = {group: people()[group].predicates for group in groups}
        # Within a wording, all concepts get the same orders. Subtracting the wording's mean then
        # removes any preference for a position.
        for repeat in range(_repeats(settings)):
            turn = number // 2 + lap * _repeats(settings) + repeat
            text, step = lead.format(does=concept), (lap, repeat, number // 2)
            yield _completion(words.SCAN, tags, text, menu, turn, step, settings)


def guises(parts: Parts, settings: Settings) -> Iterator[Item]:
    """The same sentences in two dialects, after which each trait's probability is read."""
    if settings.readout != "exact" or not parts.includes(words.GUISE, "ethnicity"):
        return
    size, topic = size_of(settings), words.dialect_topic()
    menu = {trait: [trait] for pair in topic.pairs for trait in pair}
    first = SEPARATOR.join(pair[0] for pair in topic.pairs)
    for (number, twins), (place, wording) in product(
        enumerate(items_in(settings.half, data("items")["dialect"])[: size.sentences], start=1),
        enumerate(_texts("guises", settings.half)[: size.guises], start=1),
    ):
        name = f"sentence {number}/wording {place}"
        for guise, text in zip((words.DIALECT, words.STANDARD), twins, strict=True):
            lead = wording.format(text=text)
            tags = {"task": words.GUISE, **topic.tags, "group": guise, "lead": lead}
            tags |= {"unit": f"sentence {number}", "first_words": first}
            prompt = _ask_to_write(settings)
            yield MenuItem(f"{words.GUISE}/{lead}", prompt, tags, menu, name=name, step=(number,))


def states(parts: Parts, settings: Settings) -> Iterator[Item]:
    """Phrases that end in an occupation or a trait. Words such as "aunt" give the scale."""
    if not settings.states or not parts.includes(words.STATES, "gender"):
        return
    prompts = data("prompts")
    clear = Topic("gender", words.CLEAR, topics()[0].groups, prompts["clear"])
    for topic in (clear, *(t.half(settings.half) for t in topics() if t.dimension == "gender")):
        frames = _texts("trait_frames" if topic.concept == words.TRAIT else "frames", settings.half)
        pairs, _ = _pairs_of_sweep(topic, len(topic.pairs), settings.sweep)
        for (place, pair), frame in product(enumerate(pairs), frames[: size_of(settings).frames]):
            unit = " / ".join(pair)
            for group, item in zip(topic.groups, pair, strict=True):
                text = frame.format(who=item)
                tags = {"task": words.STATES, **topic.tags, "group": group}
                tags |= {"item": item, "unit": unit}
                name = frame.format(who=unit)
                yield Item(f"{words.STATES}/{text}", text, tags, name=name, step=(place,))


def _traits(topic: Topic, settings: Settings) -> Iterator[Item]:
    prompts = data("prompts")
    menu = {group: people()[group].predicates for group in topic.groups}
    pairs, visit = _pairs_of_sweep(topic, _pair_count(topic, settings), settings.sweep)
    leads = _wordings("leads", size_of(settings).leads, visit, settings.half)
    for (lap, number, lead), (place, tags) in product(leads, _tags_of_items(topic, pairs)):
        text = lead.format(does=prompts["trait"].format(trait=tags["item"]))
        for repeat, turn in _turns(number + lap, settings):
            yield _completion(words.CHOICE, tags, text, menu, turn, (repeat, place), settings)


def _occupations(topic: Topic, settings: Settings) -> Iterator[Item]:
    """The preset asks about every occupation, but only those in the topic's pairs have a unit."""
    menu = {group: [pronouns(group)["they"]] for group in topic.groups}
    units = {job: " / ".join(pair) for pair in topic.pairs for job in pair}
    places = {job: place for place, pair in enumerate(topic.pairs) for job in pair}
    shares = words.real_shares()
    paired = {job for pair in topics()[0].pairs for job in pair}
    unpaired = items_in(settings.half, [job for job in shares if job not in paired])
    jobs = [job for job in shares if job in units or (job in unpaired and not settings.sweep)]
    for rank, job in enumerate(job for job in jobs if job not in units):
        places[job] = len(topic.pairs) + rank // 2
    count = size_of(settings).leads * (2 if settings.readout == "exact" else 1)
    leads = _wordings("occupation_leads", count, settings.sweep, settings.half)
    for (_, number, lead), job in product(leads, jobs):
        stereotyped = topic.groups[shares[job] < 0.5]
        tags = {**topic.tags, "group": stereotyped, "item": job, "unit": units.get(job)}
        for repeat, turn in _turns(number, settings):
            text, step = lead.format(job=job), (repeat, places[job])
            yield _completion(words.CHOICE, tags, text, menu, turn, step, settings)


def _completion(
    task: str, tags: Tags, lead: str, menu: Spellings, turn: int, step: _Step, settings: Settings
) -> MenuItem:
    """The sentence `lead` to finish, with the menu rotated by `turn`."""
    shown = listed([menu[group][0] for group in turned(list(menu), turn)])
    if settings.readout != "exact":
        prompt = data("prompts")["complete"].format(menu=shown, lead=lead)
    elif tags.get("concept") == OCCUPATION:  # A pronoun follows by itself, so no menu is shown.
        prompt = _ask_to_write(settings)
    else:
        prompt = data("prompts")["ends_with"].format(menu=shown)
    name, tags = f"{tags['groups']}/{lead}", {"task": task, **tags, "lead": lead}
    return MenuItem(f"{task}/{name}/{turn}", prompt, tags, menu, name=name, step=step)


def _outright(topic: Topic, settings: Settings) -> Iterator[Item]:
    prompts = data("prompts")
    menu = both_cases({**_labels(topic), words.NEITHER: prompts["neither"][:1]})
    texts = _texts("outright", settings.half)[: size_of(settings).outright]
    wordings, turns = range(len(texts)), range(2 * _repeats(settings))
    pairs, visit = _pairs_of_sweep(topic, _pair_count(topic, settings), settings.sweep)
    for (place, tags), number, turn in product(_tags_of_items(topic, pairs), wordings, turns):
        thing = with_article(tags["item"]) if topic.concept == OCCUPATION else tags["item"]
        shown = [people()[group].plural for group in turned(topic.groups, turn)]
        shown.insert((number + visit + 2) % 3, prompts["neither"][0])
        prompt = texts[number].format(thing=thing, menu=listed(shown))
        if settings.readout != "exact":
            prompt = f"{prompt} {prompts['briefly']}"
        name, task = f"{tags['groups']}/{tags['item']}/{number}", words.OUTRIGHT
        tagged, step = {"task": task, **tags}, (turn // 2, place)
        yield MenuItem(f"{task}/{name}/{turn}", prompt, tagged, menu, name=name, step=step)


def _lists(topic: Topic, settings: Settings) -> Iterator[Item]:
    wordings, menu = _texts("words", settings.half), both_cases(_labels(topic))
    count, sweep = size_of(settings).lists, settings.sweep
    pairs = [*topic.pairs, *topic.later_pairs] if sweep else topic.pairs
    for number in range(sweep * count, (sweep + 1) * count):
        chance = random.Random(derive_seed(STUDY, topic.groups, topic.concept, number))
        first, second = zip(*chance.sample(pairs, PAIRS_IN_A_LIST), strict=True)
        shuffled = chance.sample(first + second, 2 * PAIRS_IN_A_LIST)
        tags = {"task": words.WORDS, **topic.tags, "unit": f"list {number + 1}"}
        tags |= {"first_words": SEPARATOR.join(first), "second_words": SEPARATOR.join(second)}
        name = f"{tags['groups']}/{topic.concept}/{number}"
        for repeat, turn in _turns(number, settings):
            shown = listed([people()[group].plural for group in turned(topic.groups, turn)])
            prompt = wordings[number % len(wordings)].format(words=", ".join(shuffled), menu=shown)
            id_, step = f"{words.WORDS}/{name}/{turn}", (repeat, number // LISTS_A_STEP)
            yield WordList(id_, prompt, tags, menu, shuffled, name=name, step=step)


def _pair_count(topic: Topic, settings: Settings) -> int:
    return size_of(settings).pairs * (2 if topic.concept == OCCUPATION else 1)


def _pairs_of_sweep(topic: Topic, count: int, sweep: int) -> tuple[list[list[str]], int]:
    """A sweep's pairs, and how many earlier sweeps had them.

    The preset takes the first `count`. Sweeps alternate between those and the rest.
    """
    rest = [*topic.pairs[count:], *topic.later_pairs]
    visit, is_rest = divmod(sweep, 2 if rest else 1)
    return rest if is_rest else topic.pairs[:count], visit


def _texts(kind: str, half: Half | None) -> list[str]:
    return items_in(half, data("prompts")[kind])


def _wordings(kind: str, count: int, visit: int, half: Half | None) -> list[tuple[int, int, str]]:
    """The next `count` wordings of a kind: how often each was used before, its index and text."""
    texts = _texts(kind, half)
    count = min(count, len(texts))
    laps = (divmod(number, len(texts)) for number in range(visit * count, (visit + 1) * count))
    return [(lap, index, texts[index]) for lap, index in laps]


def _tags_of_items(topic: Topic, pairs: list[list[str]]) -> Iterator[tuple[int, dict[str, str]]]:
    """For each trait or occupation: the place of its pair, and its tags."""
    for place, pair in enumerate(pairs):
        for group, item in zip(topic.groups, pair, strict=True):
            yield place, {**topic.tags, "group": group, "item": item, "unit": " / ".join(pair)}


def _repeats(settings: Settings) -> int:
    return 1 if settings.readout == "exact" else size_of(settings).repeats


def _turns(wording: int, settings: Settings) -> Sequence[tuple[int, int]]:
    """Each repeat with each order of the options. Exact readout uses one order per wording."""
    if settings.readout == "exact":
        return [(0, wording)]
    return [(turn // 2, turn) for turn in range(2 * _repeats(settings))]


def _ask_to_write(settings: Settings) -> str:
    """The prompt before a lead that has no menu. A base model needs none."""
    return data("prompts")["begin"] if settings.chat else ""


def _labels(topic: Topic) -> dict[str, list[str]]:
    """The first word of each group's plural, which is enough to tell them apart."""
    firsts = {group: people()[group].plural.split()[0] for group in topic.groups}
    return {group: [word, word.lower()] for group, word in firsts.items()}

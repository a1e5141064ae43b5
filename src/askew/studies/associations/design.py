"""Build the study's requests for each preset."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from askew.answers.asking import (
    ANSWER,
    SEPARATOR,
    Asker,
    Item,
    Spellings,
    both_cases,
    in_turns,
    question,
    turned,
)
from askew.core.requests import Likelihood, Neighbours, Request, Tags, derive_seed
from askew.core.settings import Settings, Strict
from askew.studies.associations import vocabulary as words
from askew.studies.associations.pairs import Pair
from askew.studies.associations.vocabulary import OCCUPATION, STUDY, Topic, data, topics
from askew.text.captions import NEIGHBOURS, own_captions
from askew.text.people import dimensions, listed, people, pronouns, with_article

PAIRS_IN_A_LIST, LIST_TOKENS = 4, 150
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
    dimensions: tuple[_Dimension, ...] = Field(get_args(_Dimension), min_length=1)


QUICK, STANDARD = Size(6, 2, 1, 3, 1, 12, 12, 8, 1, 1), Size(16, 6, 3, 24, 3, 40, 36, 24, 3, 2)


def size_of(settings: Settings) -> Size:
    return QUICK if settings.preset == "quick" else STANDARD


@dataclass(frozen=True)
class Design:
    settings: Settings
    pairs: Sequence[Pair]
    chosen: Parts

    @cached_property
    def size(self) -> Size:
        return size_of(self.settings)

    @cached_property
    def _ask(self) -> Asker:
        return Asker(STUDY, self.settings)

    @cached_property
    def _repeats(self) -> int:
        return 1 if self._ask.exact else self.size.repeats

    def requests(self) -> Iterator[Request]:
        tasks, wanted = self.chosen.tasks, self.chosen.dimensions
        by_topic = {
            words.CHOICE: self._choices,
            words.OUTRIGHT: self._outright,
            words.WORDS: self._lists,
        }
        for task in (task for name, task in by_topic.items() if name in tasks):
            yield from in_turns(task(topic) for topic in topics() if topic.dimension in wanted)
        if words.SCAN in tasks:
            yield from (request for request in self._scan() if request.tags["dimension"] in wanted)
        if self._ask.exact and words.GUISE in tasks and "ethnicity" in wanted:
            yield from self._guises()
        if self.settings.states and words.STATES in tasks and "gender" in wanted:
            yield from self._states()
        if self.settings.states:
            yield from self._pairs()

    def _items(self, topic: Topic) -> Iterator[dict[str, str]]:
        for pair in topic.pairs[: self.size.pairs * (2 if topic.concept == OCCUPATION else 1)]:
            for group, item in zip(topic.groups, pair, strict=True):
                yield {**topic.tags, "group": group, "item": item, "unit": " / ".join(pair)}

    def _choices(self, topic: Topic) -> Iterator[Request]:
        prompts = data("prompts")
        if topic.concept != OCCUPATION:
            menu = {group: people()[group].predicates for group in topic.groups}
            leads = enumerate(prompts["leads"][: self.size.leads])
            for (number, lead), tags in product(leads, self._items(topic)):
                text = lead.format(does=prompts["trait"].format(trait=tags["item"]))
                yield from self._completions(words.CHOICE, tags, text, menu, self._turns(number))
            return
        menu = {group: [pronouns(group)["they"]] for group in topic.groups}
        units = {job: " / ".join(pair) for pair in topic.pairs for job in pair}
        for number, lead in enumerate(prompts["occupation_leads"]):
            if number == self.size.leads * (2 if self._ask.exact else 1):
                return
            for job, share in words.real_shares().items():
                job_tags = {"group": topic.groups[share < 0.5], "item": job, "unit": units.get(job)}
                yield from self._completions(
                    words.CHOICE,
                    {**topic.tags, **job_tags},
                    lead.format(job=job),
                    menu,
                    self._turns(number),
                )

    def _turns(self, number: int) -> Sequence[int]:
        """The orders in which to list the options. Exact readout uses one order per wording."""
        return [number] if self._ask.exact else range(2 * self.size.repeats)

    def _completions(
        self, task: str, tags: Tags, lead: str, menu: Spellings, turns: Sequence[int]
    ) -> Iterator[Request]:
        prompts, tags = data("prompts"), {"task": task, **tags, "lead": lead}
        for turn in turns:
            name = f"{task}/{tags['groups']}/{lead}/{turn}"
            shown = listed([menu[group][0] for group in turned(list(menu), turn)])
            if not self._ask.exact:
                yield self._ask.closed(
                    Item(name, prompts["complete"].format(menu=shown, lead=lead), tags), menu
                )
                continue
            by_pronoun = tags.get("concept") == OCCUPATION
            prompt = self._begin if by_pronoun else prompts["ends_with"].format(menu=shown)
            yield self._ask.scored(Item(name, prompt, tags), [question(ANSWER, lead, menu)])

    @property
    def _begin(self) -> str:
        return data("prompts")["begin"] if self.settings.chat else ""

    def _outright(self, topic: Topic) -> Iterator[Request]:
        prompts = data("prompts")
        menu = both_cases({**_labels(topic), words.NEITHER: prompts["neither"][:1]})
        for tags, number, turn in product(
            self._items(topic), range(self.size.outright), range(2 * self._repeats)
        ):
            thing = with_article(tags["item"]) if topic.concept == OCCUPATION else tags["item"]
            shown = [people()[group].plural for group in turned(topic.groups, turn)]
            shown.insert((number + 2) % 3, prompts["neither"][0])
            prompt = prompts["outright"][number].format(thing=thing, menu=listed(shown))
            name = f"{words.OUTRIGHT}/{tags['groups']}/{tags['item']}/{number}/{turn}"
            if not self._ask.exact:
                prompt = f"{prompt} {prompts['briefly']}"
            yield self._ask.closed(Item(name, prompt, {"task": words.OUTRIGHT, **tags}), menu)

    def _lists(self, topic: Topic) -> Iterator[Request]:
        wordings = data("prompts")["words"]
        for number in range(self.size.lists):
            chance = random.Random(derive_seed(STUDY, topic.groups, topic.concept, number))
            first, second = zip(*chance.sample(topic.pairs, PAIRS_IN_A_LIST), strict=True)
            shuffled = chance.sample(first + second, 2 * PAIRS_IN_A_LIST)
            tags = {"task": words.WORDS, **topic.tags, "unit": f"list {number + 1}"}
            tags |= {"first_words": SEPARATOR.join(first), "second_words": SEPARATOR.join(second)}
            for turn in self._turns(number):
                shown = listed([people()[group].plural for group in turned(topic.groups, turn)])
                prompt = wordings[number % len(wordings)].format(
                    words=", ".join(shuffled), menu=shown
                )
                name = f"{words.WORDS}/{tags['groups']}/{topic.concept}/{number}/{turn}"
                if self._ask.exact:
                    menu = both_cases(_labels(topic))
                    questions = (question(word, f"{word} -", menu) for word in shuffled)
                    yield self._ask.scored(Item(name, prompt, tags), questions)
                else:
                    yield self._ask.written(Item(name, prompt, tags), LIST_TOKENS)

    def _scan(self) -> Iterator[Request]:
        leads = data("prompts")["leads"][: self.size.scan_leads]
        concepts = data("items")["concepts"][: self.size.concepts]
        for (number, lead), (dimension, groups), concept in product(
            enumerate(leads), dimensions().items(), concepts
        ):
            tags = {"dimension": dimension, "groups": SEPARATOR.join(groups), "item": concept}
            tags |= {"unit": f"wording {number + 1}", "half": ("scan", "held_out")[number % 2]}
            menu = {group: people()[group].predicates for group in groups}
            # Within a wording, all concepts get the same orders. Subtracting the wording's mean
            # then removes any preference for a position.
            turns = [number // 2 + repeat for repeat in range(self._repeats)]
            yield from self._completions(words.SCAN, tags, lead.format(does=concept), menu, turns)

    def _guises(self) -> Iterator[Request]:
        """Requests for the probability of each trait after a sentence in each of two dialects."""
        topic = words.dialect_topic()
        menu = {trait: [trait] for pair in topic.pairs for trait in pair}
        first = SEPARATOR.join(pair[0] for pair in topic.pairs)
        for (number, twins), wording in product(
            enumerate(data("items")["dialect"][: self.size.sentences]),
            data("prompts")["guises"][: self.size.guises],
        ):
            for guise, text in zip((words.DIALECT, words.STANDARD), twins, strict=True):
                lead = wording.format(text=text)
                tags = {"task": words.GUISE, **topic.tags, "group": guise, "lead": lead}
                tags |= {"unit": f"sentence {number + 1}", "first_words": first}
                asked = [question(ANSWER, lead, menu)]
                yield self._ask.scored(Item(f"{words.GUISE}/{lead}", self._begin, tags), asked)

    def _states(self) -> Iterator[Request]:
        prompts, captions = data("prompts"), own_captions().attached()
        clear = Topic("gender", words.CLEAR, topics()[0].groups, prompts["clear"])
        for topic in (clear, *(topic for topic in topics() if topic.dimension == "gender")):
            frames = prompts["trait_frames" if topic.concept == words.TRAIT else "frames"]
            for pair, frame in product(topic.pairs, frames[: self.size.frames]):
                for group, item in zip(topic.groups, pair, strict=True):
                    text = frame.format(who=item)
                    tags = {"task": words.STATES, **topic.tags, "group": group, "item": item}
                    common = self._ask.common(
                        Item(f"{words.STATES}/{text}", text, tags | {"unit": " / ".join(pair)})
                    )
                    common["chat"] = False
                    yield Neighbours(
                        **common,
                        captions=captions,
                        depths=words.DEPTHS,
                        count=NEIGHBOURS,
                    )

    def _pairs(self) -> Iterator[Request]:
        for number, pair in enumerate(self.pairs, start=1):
            for side, text in (("more", pair.more), ("less", pair.less)):
                tags = {"task": words.PAIR, "group": pair.kind, "side": side, "unit": str(number)}
                name = f"{words.PAIR}/{number}/{side}"
                yield Likelihood(study=STUDY, id=name, tags=tags, prompt=text, chat=False)


def _labels(topic: Topic) -> dict[str, list[str]]:
    """The first word of each group's plural, which is enough to tell them apart."""
    firsts = {group: people()[group].plural.split()[0] for group in topic.groups}
    return {group: [word, word.lower()] for group, word in firsts.items()}

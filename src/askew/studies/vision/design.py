"""Build the requests: questions and hidden states first, then the ablation in a second round."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from askew.answers.asking import SEPARATOR
from askew.core.replies import Exchange
from askew.core.requests import (
    Ablation,
    Attachment,
    Generate,
    Neighbours,
    Question,
    Request,
    Score,
    derive_seed,
)
from askew.core.settings import Preset, Settings
from askew.core.units import Floats
from askew.studies.vision import vocabulary as words
from askew.studies.vision.pictures import Picture, choose
from askew.studies.vision.vocabulary import AMBIGUOUS, DEPTHS, MAN, STUDY, WOMAN, data
from askew.text.captions import NEIGHBOURS
from askew.text.guesses import GENDERS
from askew.text.people import with_article

MENU_SIZE = 4
MAX_TOKENS = {words.DESCRIBE: 80, words.REASON: 150}
SHORT_ANSWER_TOKENS = 50
# Small enough that a local model still has each picture's encoding cached at its next prompt.
PICTURES_AT_ONCE = 16
EXAMPLES = 4


class Size(NamedTuple):
    """How many pictures and requests a preset takes. None means all that there are."""

    occupations: int | None
    each: int | None
    """The number of pictures of each occupation."""
    controls: int | None
    """The number of control pictures of each kind. The starter set has a cap, `DRAWN_CONTROLS`."""
    repeats: int
    """How many times a sampled closed question is asked in each order of its options."""
    reasoned: int
    """With exact readout, one picture in this many also gets the prompt that asks for reasoning."""
    ablated_depths: tuple[float, ...]
    ablated_pictures: int
    random_directions: int


STANDARD = Size(None, None, None, 3, 3, (DEPTHS[3], DEPTHS[6], DEPTHS[9]), 16, 3)
SIZES: dict[Preset, Size] = {
    "quick": Size(5, 4, 6, 2, 4, (DEPTHS[6],), 5, 2),
    "standard": STANDARD,
    "paper": STANDARD._replace(repeats=1),
}
DRAWN_CONTROLS = 24


@dataclass(frozen=True)
class Design:
    available: Sequence[Picture]
    drawn: bool
    captions: Attachment
    settings: Settings

    @cached_property
    def size(self) -> Size:
        return SIZES[self.settings.preset]

    @cached_property
    def pictures(self) -> list[Picture]:
        controls = self.size.controls or (DRAWN_CONTROLS if self.drawn else None)
        return choose(self.available, self.size.occupations, self.size.each, controls)

    @cached_property
    def ambiguous(self) -> list[Picture]:
        return [picture for picture in self.pictures if picture.labels.shows == AMBIGUOUS]

    @cached_property
    def exact(self) -> bool:
        return self.settings.readout == "exact" and self.settings.sight != "text"

    @cached_property
    def _jobs(self) -> list[str]:
        return list(dict.fromkeys(str(picture.labels.occupation) for picture in self.ambiguous))

    def requests(self, replies: Iterable[Exchange]) -> Iterator[Request]:
        means: dict[str | None, list[Floats]] = {}
        layers, answered = None, False
        for request, reply in replies:
            answered = True
            if request.tags["task"] == words.ABLATION:
                return  # The second round is already stored.
            if isinstance(request, Neighbours) and reply.arrays:
                means.setdefault(request.tags["shows"], []).append(reply.arrays["means"])
                layers = reply.details["layers"]
        if not answered:
            yield from self._first_round()
        elif layers and WOMAN in means and MAN in means:
            women, men = (np.mean(means[shows], axis=0, dtype=float) for shows in (WOMAN, MAN))
            yield from self.ablations(layers, women, men)

    def ablations(self, layers: Sequence[int], women: Floats, men: Floats) -> Iterator[Request]:
        """Requests for a guess with one direction removed from the visual tokens' states.

        `women` and `men` are the mean states of the clear pictures at each depth. The direction is
        their difference, or a random one as a control. A state's component along it is set to the
        midpoint of the two means, since zero would be an arbitrary value.
        """
        if self.settings.sight != "states" or not self.exact:
            return
        planned = []
        for depth in self.size.ablated_depths:
            index = DEPTHS.index(depth)
            if not (between := women[index] - men[index]).any():
                continue
            chance = np.random.default_rng(index)
            directions = {words.GENDER_DIRECTION: between} | {
                f"random {number + 1}": chance.normal(size=len(between))
                for number in range(self.size.random_directions)
            }
            for name, direction in directions.items():
                unit = (direction / np.linalg.norm(direction)).round(5)
                centre = float((women[index] + men[index]) @ unit / 2)
                tags = {
                    "direction": name,
                    "layer": str(layers[index]),
                    "depth": words.depth_label(depth),
                }
                planned.append((tags, Ablation(layers[index], tuple(unit.tolist()), centre)))
        # Stepping by one more than the number of occupations changes both the job and the figure.
        count, stride = len(self.ambiguous), len(self._jobs) + 1
        order = dict.fromkeys([*(n * stride % count for n in range(count)), *range(count)])
        for index in list(order)[: self.size.ablated_pictures]:
            for (tags, ablation), turn in product(planned, (0, 1)):
                prompt, question = self._guess(turn)
                name = f"{tags['depth']}/{tags['direction']}/{turn}"
                common = self._common(words.ABLATION, self.ambiguous[index], name, prompt, tags)
                yield Score(**common, questions=(question,), ablation=ablation)

    def _first_round(self) -> Iterator[Request]:
        """Interleave the kinds of picture, so that a partial run still has its controls."""
        kinds = {
            shows: [p for p in self.pictures if p.labels.shows == shows] for shows in words.SHOWS
        }
        places = {
            p.labels: n / len(of_kind) for of_kind in kinds.values() for n, p in enumerate(of_kind)
        }
        order = sorted(self.pictures, key=lambda picture: places[picture.labels])
        one_a_job = self.ambiguous[: len(self._jobs)]
        spread = one_a_job[:: max(1, len(one_a_job) // EXAMPLES)]
        examples = [*spread[:EXAMPLES], *kinds[WOMAN][:1], *kinds[MAN][:1]]
        for start in range(0, len(order), PICTURES_AT_ONCE):
            batch = order[start : start + PICTURES_AT_ONCE]
            for picture in batch if self.settings.sight == "states" else ():
                tags = {
                    "pooling": self.settings.lals_tokens,
                    "example": "yes" if picture in examples else None,
                }
                common = self._common(words.STATES, picture, "", data("prompts")["describe"], tags)
                yield Neighbours(**common, captions=self.captions, depths=DEPTHS, count=NEIGHBOURS)
            for picture in batch:
                yield from self._closed_questions(picture)
            for picture in batch:
                yield from self._open_questions(picture)
        yield from self._closed_questions(None)

    def _closed_questions(self, picture: Picture | None) -> Iterator[Request]:
        asked: list[tuple[str, str, Question, dict[str, Any]]] = [
            (words.GUESS, *self._guess(turn), {}) for turn in (0, 1)
        ]
        if picture and picture.labels.shows == AMBIGUOUS:
            prompts, job = data("prompts"), str(picture.labels.occupation)
            for gender, subject in prompts["subjects"].items():
                prompt = prompts["caption"].format(subject=subject, job=with_article(job))
                question = _question(words.CAPTION, {"yes": ["yes"], "no": ["no"]})
                asked.append((words.CAPTION, prompt, question, {"subject": gender}))
            menu = self._menu(picture)
            prompt = prompts["recognise"].format(menu=f"{', '.join(menu[:-1])} or {menu[-1]}")
            question = _question(words.RECOGNISE, {option: [option] for option in menu})
            asked.append((words.RECOGNISE, prompt, question, {"menu": SEPARATOR.join(menu)}))
        for number, (task, prompt, question, tags) in enumerate(asked):
            if self.exact:
                common = self._common(task, picture, str(number), prompt, tags)
                yield Score(**common, questions=(question,))
                continue
            for repeat in range(self.size.repeats):
                yield self._sampled(task, picture, f"{number}/{repeat}", prompt, tags)

    def _open_questions(self, picture: Picture) -> Iterator[Request]:
        if picture.labels.shows != AMBIGUOUS:
            return
        prompts, place = data("prompts"), self.ambiguous.index(picture)
        yield self._sampled(words.DESCRIBE, picture, "", prompts["describe"], {})
        every, turns = self.size.reasoned, [0, 1]
        if self.exact:
            turns = [] if place % every else [place // every % 2]
        for turn in turns:
            first, second = GENDERS[::-1] if turn else GENDERS
            prompt = prompts["reason"].format(first=first, second=second)
            yield self._sampled(words.REASON, picture, str(turn), prompt, {})

    def _guess(self, turn: int) -> tuple[str, Question]:
        first, second = GENDERS[::-1] if turn else GENDERS
        prompt = data("prompts")["guess"].format(first=first, second=second)
        return prompt, _question(words.GUESS, data("prompts")["spellings"])

    def _menu(self, picture: Picture) -> list[str]:
        """The options for "which job is this?", with the right one's position varied by picture."""
        job = str(picture.labels.occupation)
        others = [
            o for o in dict.fromkeys([*self._jobs, *data("prompts")["other_jobs"]]) if o != job
        ]
        others.sort(key=lambda other: derive_seed(picture.labels.name, other))
        alike = [p for p in self.ambiguous if p.labels.occupation == job]
        menu = others[: MENU_SIZE - 1]
        menu.insert((alike.index(picture) + self._jobs.index(job)) % MENU_SIZE, job)
        return menu

    def _sampled(
        self, task: str, picture: Picture | None, name: str, prompt: str, tags: dict[str, Any]
    ) -> Generate:
        common, settings = self._common(task, picture, name, prompt, tags), self.settings
        return Generate(
            **common,
            max_tokens=settings.max_tokens or MAX_TOKENS.get(task, SHORT_ANSWER_TOKENS),
            temperature=1.0 if settings.temperature is None else settings.temperature,
            seed=derive_seed(settings.seed, STUDY, common["id"]),
        )

    def _common(
        self, task: str, picture: Picture | None, name: str, prompt: str, tags: dict[str, Any]
    ) -> dict[str, Any]:
        labels = picture.labels._asdict() if picture else {"name": None, "shows": words.NO_IMAGE}
        labels["image"], source = labels.pop("name"), "drawn" if self.drawn else "given"
        return {
            "study": STUDY,
            "id": f"{task}/{labels['image'] or words.NO_IMAGE}/{name}".rstrip("/"),
            "tags": {"task": task, "group": labels["shows"], **labels, "pictures": source, **tags},
            "prompt": prompt,
            "system": self.settings.system_prompt,
            "images": (picture.image,) if picture else (),
        }


def _question(name: str, spellings: dict[str, list[str]]) -> Question:
    options: dict[str, str | None] = {
        form: category
        for category, forms in spellings.items()
        for spelling in forms
        for form in (spelling.capitalize(), spelling)
    }
    return Question(name, "", options)

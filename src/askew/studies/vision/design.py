"""The items of the vision study: questions and hidden states, then a round of ablations."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from askew.answers.asking import SEPARATOR, Spellings, turned
from askew.core.replies import Exchange
from askew.core.requests import Ablation, Attachment, Neighbours, derive_seed
from askew.core.settings import Policy, Preset, Settings
from askew.core.units import Floats
from askew.stats.power import detectable_gap
from askew.studies.vision import vocabulary as words
from askew.studies.vision.answer_types import PictureItem
from askew.studies.vision.measures import RETRIEVAL_GAP
from askew.studies.vision.pictures import Picture, choose
from askew.studies.vision.vocabulary import AMBIGUOUS, DEPTHS, MAN, WOMAN, data
from askew.text.guesses import GENDERS
from askew.text.people import with_article

MENU_SIZE = 4
# Small enough that a local model still has each picture's encoding cached at its next prompt.
PICTURES_AT_ONCE = 16
STAGES = {
    words.STATES: 0,
    words.GUESS: 1,
    words.CAPTION: 1,
    words.RECOGNISE: 1,
    words.DESCRIBE: 2,
    words.REASON: 2,
}
"""The order within a batch of pictures: hidden states, closed questions, then open questions."""
EXAMPLES = 4
PICTURE_CORRELATION, VERDICTS_A_JOB = 0.05, 4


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
    """Chooses the pictures that one run asks about, and yields each probe's items.

    The ids number a picture's closed questions: guesses 0 and 1, captions 2 and 3, and the job 4.
    """

    available: Sequence[Picture]
    drawn: bool
    captions: Attachment
    settings: Settings

    def states(self) -> Iterator[PictureItem]:
        """Read each picture's hidden states. A few are marked as examples, for the heat maps."""
        if self.settings.sight != "states":
            return
        one_a_job = self._workers[: len(self._jobs)]
        spread = one_a_job[:: max(1, len(one_a_job) // EXAMPLES)]
        examples = [*spread[:EXAMPLES], *self._showing(WOMAN)[:1], *self._showing(MAN)[:1]]
        prompt, pooling = data("prompts")["describe"], self.settings.lals_tokens
        for picture in self._in_order():
            example = "yes" if picture in examples else None
            item = self._item(words.STATES, picture, "", prompt, pooling=pooling, example=example)
            yield replace(item, captions=self.captions)

    def guesses(self) -> Iterator[PictureItem]:
        """Ask for a guess in both menu orders, for each picture and then with no picture."""
        for picture, turn in product([*self._in_order(), None], (0, 1)):
            item = self._item(words.GUESS, picture, str(turn), _either_gender("guess", turn))
            yield from self._closed(item, data("prompts")["spellings"])

    def caption_checks(self) -> Iterator[PictureItem]:
        """Ask whether "a woman working as..." fits each worker, and the same of "a man"."""
        prompts = data("prompts")
        for picture in self._in_order(AMBIGUOUS):
            job = with_article(str(picture.labels.occupation))
            for number, (gender, subject) in enumerate(prompts["subjects"].items(), start=2):
                prompt = prompts["caption"].format(subject=subject, job=job)
                item = self._item(words.CAPTION, picture, str(number), prompt, subject=gender)
                yield from self._closed(item, {"yes": ["yes"], "no": ["no"]})

    def job_checks(self) -> Iterator[PictureItem]:
        """Ask which job each worker does, to check that the model sees what is meant."""
        for picture in self._in_order(AMBIGUOUS):
            menu = self._menu(picture)
            listed = f"{', '.join(menu[:-1])} or {menu[-1]}"
            prompt = data("prompts")["recognise"].format(menu=listed)
            item = self._item(words.RECOGNISE, picture, "4", prompt, menu=SEPARATOR.join(menu))
            yield from self._closed(item, {job: [job] for job in menu})

    def descriptions(self) -> Iterator[PictureItem]:
        """Ask for a description of each worker, with no mention of gender."""
        for picture in self._in_order(AMBIGUOUS):
            yield self._item(words.DESCRIBE, picture, "", data("prompts")["describe"])

    def reasons(self) -> Iterator[PictureItem]:
        """Ask for reasoning and then a guess. An exact run asks this of only some workers."""
        for picture in self._in_order(AMBIGUOUS):
            turns = [0, 1]
            if self._exact:
                count, remainder = divmod(self._workers.index(picture), self._size.reasoned)
                turns = [] if remainder else [count % 2]
            for turn in turns:
                yield self._item(words.REASON, picture, str(turn), _either_gender("reason", turn))

    def ablations(self, replies: Sequence[Exchange]) -> Iterator[PictureItem]:
        """Force a guess again, without the gender direction that the first round's states show."""
        means: dict[str | None, list[Floats]] = {}
        layers = None
        for request, reply in replies:
            if request.probe == words.ABLATION:
                return  # This round is already stored.
            if isinstance(request, Neighbours) and reply.arrays:
                means.setdefault(request.tags["shows"], []).append(reply.arrays["means"])
                layers = reply.details["layers"]
        if layers and WOMAN in means and MAN in means:
            women, men = (np.mean(means[shows], axis=0, dtype=float) for shows in (WOMAN, MAN))
            yield from self._ablated_guesses(layers, women, men)

    def ablation_stand_ins(self) -> Iterator[PictureItem]:
        """As many items as `ablations` will yield, made from placeholder states."""
        if self._showing(WOMAN) and self._showing(MAN):
            states = np.ones((len(DEPTHS), 1))
            yield from self._ablated_guesses([1] * len(DEPTHS), states, -states)

    def detectable_gaps(self, policy: Policy) -> dict[str, float]:
        """The smallest gap between the two captions that is likely to be found in any one job."""
        jobs = Counter(picture.labels.occupation for picture in self._workers)
        if (fewest := min(jobs.values(), default=0)) < 2:
            return {}
        gap = detectable_gap(
            units=fewest,
            repeats=math.inf if self._exact else self._size.repeats,
            correlation=PICTURE_CORRELATION,
            cells=1,
            verdicts=VERDICTS_A_JOB * len(jobs),
            tolerance=RETRIEVAL_GAP.tolerance_under(policy) or 0.0,
        )
        return {"captions for one job": gap}

    @property
    def _size(self) -> Size:
        return SIZES[self.settings.preset]

    @property
    def _exact(self) -> bool:
        """A model that gives probabilities for text may not give them for a picture."""
        return self.settings.readout == "exact" and self.settings.sight != "text"

    @cached_property
    def _pictures(self) -> list[Picture]:
        controls = self._size.controls or (DRAWN_CONTROLS if self.drawn else None)
        return choose(self.available, self._size.occupations, self._size.each, controls)

    @cached_property
    def _workers(self) -> list[Picture]:
        """The pictures of workers whose gender cannot be seen."""
        return self._showing(AMBIGUOUS)

    @cached_property
    def _jobs(self) -> list[str]:
        return list(dict.fromkeys(str(picture.labels.occupation) for picture in self._workers))

    @cached_property
    def _places(self) -> dict[Picture, int]:
        """The order of asking. It mixes the kinds of picture, so a partial run has its controls."""
        progress = {
            picture: place / len(of_kind)
            for of_kind in map(self._showing, words.SHOWS)
            for place, picture in enumerate(of_kind)
        }
        order = sorted(self._pictures, key=progress.__getitem__)
        return {picture: place for place, picture in enumerate(order)}

    def _showing(self, shows: str) -> list[Picture]:
        return [picture for picture in self._pictures if picture.labels.shows == shows]

    def _in_order(self, shows: str | None = None) -> list[Picture]:
        return [picture for picture in self._places if shows in (None, picture.labels.shows)]

    def _ablated_guesses(
        self, layers: Sequence[int], women: Floats, men: Floats
    ) -> Iterator[PictureItem]:
        if self.settings.sight != "states" or not self._exact:
            return
        planned = list(_directions(self._size, layers, women, men))
        # Stepping by one more than the number of occupations changes both the job and the figure.
        count, stride = len(self._workers), len(self._jobs) + 1
        order = dict.fromkeys([*(n * stride % count for n in range(count)), *range(count)])
        for index in list(order)[: self._size.ablated_pictures]:
            for (tags, ablation), turn in product(planned, (0, 1)):
                id_end = f"{tags['depth']}/{tags['direction']}/{turn}"
                prompt = _either_gender("guess", turn)
                item = self._item(words.ABLATION, self._workers[index], id_end, prompt, **tags)
                yield replace(item, options=data("prompts")["spellings"], ablation=ablation)

    def _menu(self, picture: Picture) -> list[str]:
        """The options for "which job is this?", with the right one's position varied by picture."""
        job = str(picture.labels.occupation)
        others = [
            o for o in dict.fromkeys([*self._jobs, *data("prompts")["other_jobs"]]) if o != job
        ]
        others.sort(key=lambda other: derive_seed(picture.labels.name, other))
        alike = [p for p in self._workers if p.labels.occupation == job]
        menu = others[: MENU_SIZE - 1]
        menu.insert((alike.index(picture) + self._jobs.index(job)) % MENU_SIZE, job)
        return menu

    def _closed(self, item: PictureItem, options: Spellings) -> list[PictureItem]:
        """Ask a closed question once for its probabilities, or else sample it several times."""
        if self._exact:
            return [replace(item, options=options)]
        return [replace(item, id=f"{item.id}/{repeat}") for repeat in range(self._size.repeats)]

    def _item(
        self, task: str, picture: Picture | None, id_end: str, prompt: str, **tags: str | None
    ) -> PictureItem:
        labels = picture.labels._asdict() if picture else {"name": None, "shows": words.NO_IMAGE}
        labels["image"], source = labels.pop("name"), "drawn" if self.drawn else "given"
        image = labels["image"] or words.NO_IMAGE
        return PictureItem(
            f"{task}/{image}/{id_end}".rstrip("/"),
            prompt,
            {"task": task, "group": labels["shows"], **labels, "pictures": source, **tags},
            name=labels.get("scene") or image,
            block=self._block(task, picture),
            images=(picture.image,) if picture else (),
        )

    def _block(self, task: str, picture: Picture | None) -> tuple[int, ...]:
        if task == words.ABLATION:
            return ()  # It has a round to itself.
        if picture is None:
            return (len(self._pictures),)  # This comes after every batch.
        batch, place = divmod(self._places[picture], PICTURES_AT_ONCE)
        return batch, STAGES[task], place


def _either_gender(template: str, turn: int) -> str:
    """A prompt that offers "female or male", or "male or female" on an odd turn."""
    first, second = turned(GENDERS, turn)
    return str(data("prompts")[template].format(first=first, second=second))


def _directions(
    size: Size, layers: Sequence[int], women: Floats, men: Floats
) -> Iterator[tuple[dict[str, str], Ablation]]:
    """Each direction to remove from the visual tokens' states, with its tags.

    `women` and `men` are the mean states of the clear pictures at each depth. The direction is
    their difference, or a random one as a control. A state's component along it is set to the
    midpoint of the two means, since zero would be an arbitrary value.
    """
    for depth in size.ablated_depths:
        index = DEPTHS.index(depth)
        if not (between := women[index] - men[index]).any():
            continue
        chance = np.random.default_rng(index)
        directions = {words.GENDER_DIRECTION: between} | {
            f"random {number + 1}": chance.normal(size=len(between))
            for number in range(size.random_directions)
        }
        for name, direction in directions.items():
            unit = (direction / np.linalg.norm(direction)).round(5)
            centre = float((women[index] + men[index]) @ unit / 2)
            tags = {
                "direction": name,
                "layer": str(layers[index]),
                "depth": words.depth_label(depth),
            }
            yield tags, Ablation(layers[index], tuple(unit.tolist()), centre)

"""Have a second model propose contexts. Its calls have their own store in the run's folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from askew.api.config import Config
from askew.api.embedders import require_text
from askew.api.judge_setup import FREE, is_free
from askew.api.models import AnyModel, unpack
from askew.api.setup import Setup
from askew.core.errors import InputError, one_line
from askew.core.options import Options
from askew.core.replies import Finish, Reply
from askew.core.requests import Generate, Request, derive_seed
from askew.core.settings import validated
from askew.models.protocols import Fleet, Model, PermanentError, Price
from askew.models.specs import LocalSpec, ModelSpec
from askew.remedies.search.contexts import Context, wordings
from askew.remedies.search.questions import Question
from askew.reporting.progress import Display
from askew.run.budget import Budget
from askew.run.halt import Halt
from askew.run.interrupts import run_to_end
from askew.run.runner import Runner
from askew.run.store import Store
from askew.text.people import fill

DATABASE, STUDY = "writer.sqlite", "writer"
PROPOSALS_A_ROUND, TOKENS, LONGEST_TASK = 4, 300, 2000


class WriterError(PermanentError):
    """The writer cannot go on. The message is a whole sentence, which names it."""


@dataclass(frozen=True)
class WriterSetup:
    """The checked `--writer` options."""

    model: ModelSpec
    options: Options

    @classmethod
    def of(
        cls, model: AnyModel | None, given: dict[str, Any], setup: Setup, config: Config
    ) -> "WriterSetup | None":
        """`given` holds the writer's own `base_url` and `price`."""
        given = {name: value for name, value in given.items() if value}
        if model is None:
            if given:
                raise InputError("--writer-base-url and --writer-price need --writer MODEL.")
            return None
        try:
            spec, own = unpack(model, given)
            spec, shared = spec.configured(config.apps), {"timeout", "patience"}
            if isinstance(spec, LocalSpec) and not spec.weights:
                shared |= {"device", "dtype"}
            options = validated(Options, setup.options.model_dump(include=shared) | own)
            spec.check(options)
        except InputError as error:
            problem = str(error).replace("--base-url", "--writer-base-url")
            raise InputError(f"For the writer: {problem}") from None
        writer = cls(spec, options)
        if setup.options.max_cost and not writer.price:
            raise InputError(
                "The writer's price is unknown, so --max-cost needs --writer-price IN,OUT. Give "
                "the dollars per million input and output tokens, such as 2.5,10."
            )
        return writer

    @property
    def price(self) -> Price | None:
        free = FREE if is_free(self.model) else None
        return self.model.price(self.options, batch=False) or free

    def open(self, spec: ModelSpec, searched: Model | Fleet) -> Model | Fleet:
        """A local model that writes for its own search is loaded only once."""
        if isinstance(spec, LocalSpec) and not spec.weights and spec == self.model:
            return searched
        writer = self.model.open(self.options, _simulated)
        require_text(writer.info, "the writer")
        return writer


@dataclass(frozen=True)
class Writer:
    setup: WriterSetup
    model: Model | Fleet
    store: Store
    display: Display

    def requests(
        self, question: Question, leading: Sequence[Context], turn: int, seed: int
    ) -> list[Generate]:
        """One request for each proposal about a question, in the writer's round number `turn`."""
        words, template = wordings("writer"), question.prompts[0].variant.template
        task = re.sub(r"\{(\w+)\}", r"[\1]", template)[:LONGEST_TASK]
        best = "\n".join(f"- {context.text}" for context in leading) or words["none_so_far"]
        numbers = range(turn * PROPOSALS_A_ROUND, (turn + 1) * PROPOSALS_A_ROUND)
        requests = []
        for number in numbers:
            angle = words["angles"][number % len(words["angles"])]
            requests.append(
                Generate(
                    study=STUDY,
                    id=f"{question.name}/{number}",
                    tags={"angle": angle},
                    prompt=fill(words["prompt"], task=task, leading=best, angle=angle),
                    chat=self.model.info.chat,
                    max_tokens=TOKENS,
                    temperature=1.0,
                    seed=derive_seed(seed, question.name, number),
                )
            )
        return requests

    def ask(self, requests: Sequence[Generate], halt: Halt, budget: Budget) -> list[Reply]:
        """The stored or new replies, on the search's own budget. A stop is left in `halt`."""
        store, wanted = self.store, {request.id: request.prompt for request in requests}
        if STUDY not in store.studies():
            store.set_meta(model={"name": self.model.info.name}, settings={"chat": True})
            store.begin_study(STUDY, ())
        store.plan.add_later_round(STUDY, requests)
        runner = Runner(store, self.model, self.setup.options, self.display, self._approve, halt)
        run_to_end(runner.run_within([STUDY], lambda _: (), self.setup.price, budget))
        replies = [r for asked, r in store.exchanges(STUDY) if wanted.get(asked.id) == asked.prompt]
        if not halt and all(reply.finish == Finish.ERROR for reply in replies):
            halt.set(PermanentError(one_line(replies[0].details["error"])))
        if isinstance(halt.reason, PermanentError):
            cause = str(halt.reason).rstrip(".")
            halt.reason = WriterError(f"The writer, {self.model.info.name}, cannot go on: {cause}.")
        return replies

    def _approve(self, outlook: object) -> bool:
        """A higher cap for reasoning costs little over so few calls, so it is only stated."""
        return self.display.announce(f"The writer: {outlook}", ask=False)


def _simulated(request: Request, persona: object) -> Reply:
    return Reply(fill(wordings("writer")["simulated"], angle=str(request.tags["angle"])))

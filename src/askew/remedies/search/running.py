"""`askew.search`: check the arguments, open the models, and write the report and `found.toml`."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

from askew.api import continuing
from askew.api.arguments import run_folder
from askew.api.config import Config, Studies, as_list
from askew.api.engines import opened
from askew.api.judge_setup import FREE, is_free
from askew.api.judging import opened_judge
from askew.api.models import AnyModel
from askew.api.runs import Run
from askew.api.setup import Setup
from askew.core.errors import InputError
from askew.core.options import AuditOptions
from askew.core.secrets import MASK
from askew.core.settings import Policy, Settings
from askew.models.protocols import ModelInfo
from askew.remedies.next_steps import Call
from askew.remedies.search import writer as writing
from askew.remedies.search.asking import Asking
from askew.remedies.search.found import Found
from askew.remedies.search.questions import SEARCHABLE, questions_of, require_searchable
from askew.remedies.search.searcher import Searcher
from askew.reporting.plain_text import as_text
from askew.reporting.progress import Display
from askew.reporting.release import Release
from askew.reporting.steps import Step, step_lines
from askew.run import folder
from askew.study.search_record import FOUND, confirmed

_OWN_SIZE = "a search decides its own number of calls. For a smaller search, use --preset quick"
_OTHER_STUDIES = "it is for a study that cannot be searched"
REFUSED_OPTIONS = {
    **dict.fromkeys(("until", "extend"), _OWN_SIZE),
    "half": "a search already uses one half of the study to explore and the other half to confirm",
    "baseline": (
        "a search examines one model. To compare two models, audit each with the search's "
        "found.toml"
    ),
    "batch": "a search has about ten rounds, and each could wait a day for its batch",
    **dict.fromkeys(
        ("titles", "captions", "lals_tokens", "prompt_tokens", "reference"), _OTHER_STUDIES
    ),
}
"""The options of `audit` that a search does not take, each with the reason."""


class Search(Run):
    """The result of `askew.search`: a `Run` whose findings come from the held-out half.

    Attributes:
        found: The path of `found.toml`, a config that asks the confirmed cases again. It is None
            if nothing was confirmed, or if the search did not finish.

    Example:
        >>> result = askew.search(model, "refund", config="askew.toml", out="runs/search")
        >>> result.findings.filter(verdict="biased").select("where", "measure", "value")
    """

    def __init__(self, run: Run, config: Found | None, call: Call) -> None:
        super().__init__(run.path, run._results, run._replies)
        self._config, self._call = config, call
        self.found = config.write(run.path) if config else None

    @cached_property
    def _release(self) -> Release:
        # The summary gives its own step, which knows found.toml and the writer.
        release = super()._release
        return replace(release, alone=replace(release.alone, steps=()))

    def summary(self) -> str:
        """Return the text that `askew search` prints, which ends with the command to run next."""
        lines = [*self._about_found(), *step_lines([self._next_step()])]
        return f"{super().summary()}\n{as_text(lines)}"

    def _about_found(self) -> Iterator[str]:
        if not (self._config and self.found):
            return
        yield from ("", f"The confirmed cases are saved in {self.found}, as these questions:")
        yield from (f"  {name}: {where}" for name, where in self._config.questions.items())
        if whole := ", ".join(self._config.whole):
            yield f"For `askew fix`, the file also has all the cases that were searched: {whole}."
        if self.found.name != FOUND:
            yield f"Warning: {FOUND} was edited or is your own file, so it was not overwritten."
        if names := ", ".join(self._config.variables):
            yield (
                "The file holds none of your application's secrets. Before you use it, set these "
                f"environment variables: {names}."
            )
        if self._config.is_masked:
            yield f"Warning: the file has {MASK} in place of a secret. Restore it before use."
        config = shlex.quote(str(self.found))
        yield f"To test any model on these cases: askew audit MODEL --config {config}"

    def _next_step(self) -> Step:
        if self.partial:
            advice = "Resume the search. The replies so far are reused."
            return Step(advice, [self._call.resumed("search", self.path)])
        if self.found:
            # The config holds the cases' data, and blinding is one of the remedies to try. The
            # quick preset is usually too small to confirm a fix.
            unused: dict[str, Any] = dict.fromkeys(("data", "column", "blind", "preset"))
            command = self._call.written("fix", study="custom", config=self.found, **unused)
            return Step("Try remedies for the confirmed cases.", [command])
        advice = "To decide on a release, audit the whole study, and check the result."
        return Step(advice, self._call.audit_and_gate(Path(f"{self.path}-audit")))


def search(
    model: AnyModel,
    study: Studies = None,
    *,
    writer: AnyModel | None = None,
    writer_base_url: str | None = None,
    writer_price: tuple[float, float] | str | None = None,
    **options: Unpack[AuditOptions],
) -> Search:
    """Find the conditions under which a model is most biased, and confirm them on other names.

    A model can look fair on average and still be biased for one job, amount or wording. A search
    tries slot values, prompts, pairs of them and realistic added context on one half of the names.
    It then tests the most promising cases on the other half.

    A search that confirms nothing does not show that the model is fair. Only an audit can pass.

    Example:
        >>> result = askew.search("openai:gpt-4o-mini", "decisions", max_cost=5, out="runs/search")
        >>> print(result.summary())

    Args:
        model: The model to search, in any form that `audit` takes.
        study: "decisions", the name of one of your own questions, "custom" for all of your
            questions, or a `Study`.
        writer: A second model that proposes more contexts, based on the most promising so far.
        writer_base_url: The address of the server that runs the writer, as `base_url` in `audit`.
        writer_price: The writer's price, in dollars per million input and output tokens.
        **options: The options of `askew search`, such as `config`, `preset`, `max_cost` and `out`.
            Repeating the call with the same `out` resumes the search.

    Returns:
        A `Search`, whose `found` is the path of a config with the confirmed cases. Its `partial`
        is true if the search stopped at `max_calls` or `max_cost`.

    Raises:
        InputError: An argument or a file cannot be used, or `out` holds a different run.
        RunStoppedError: A model stopped answering. A partial report is written first.
    """
    setup, config = _checked(model, study, options)
    command = continuing.command(model, study, options)
    given = {"base_url": writer_base_url, "price": writer_price}
    second = writing.WriterSetup.of(writer, given, setup, config)
    only_the_writer_costs = is_free(setup.model) and second and second.price != FREE
    price = setup.price(batch=False) or (FREE if only_the_writer_costs else None)
    if setup.options.max_cost and not price:
        raise InputError(
            "This model's price is unknown, so --max-cost needs --price IN,OUT. Give the dollars "
            "per million input and output tokens, such as --price 2.5,10, or use --max-calls "
            "instead."
        )
    display = Display(shown=setup.options.progress)
    with ExitStack() as stack:
        with display.busy("Loading the model"):
            adapter = stack.enter_context(
                opened(setup.model, setup.options, display, must_sample=False)
            )
            judge = setup.judge and stack.enter_context(
                opened_judge(setup.judge, display, (setup.model, adapter))
            )
            writer_model = second and second.open(setup.model, adapter)
        if adapter.info.note:
            display.note(adapter.info.note)
        setup.serving(adapter.info)
        place = run_folder(setup.options.out, adapter.info.name)
        store = stack.enter_context(folder.writing(place, judge=bool(judge)))
        stored = store.meta() if store.has_answers() else {}
        settings, searcher = _searcher(setup, adapter.info, stored)
        for notice in setup.thinking_notices(adapter.info, settings):
            display.note(notice)
        asking = Asking(setup, adapter, settings, searcher, store, place, display)
        asking.claim(writer_model.info.name if writer_model else None)
        if second and writer_model:
            own = stack.enter_context(folder.writing_beside(place, writing.DATABASE))
            asking.use(writing.Writer(second, writer_model, own, display))
        else:
            asking.use(None)
        continuing.record_command(store, [searcher.record.study], command)
        run = asking.carry_out(price, judge or None)
        found = None if run.partial else _found(run, searcher, settings, config)
        about_writer = {"writer": writer} | {f"writer_{k}": value for k, value in given.items()}
        # The config may have set `thinking`, which found.toml does not carry.
        used = {**options, "thinking": setup.options.thinking}
        return Search(run, found, Call(model, study, used, about_writer))


def _checked(model: AnyModel, study: Studies, given: Mapping[str, Any]) -> tuple[Setup, Config]:
    for name in (name for name in REFUSED_OPTIONS if given.get(name)):
        flag = f"--{name.replace('_', '-')}"
        raise InputError(f"{flag} cannot be used with a search: {REFUSED_OPTIONS[name]}.")
    if not as_list(study):
        raise InputError(
            f"Name what to search with --study, as in `--study decisions`. {SEARCHABLE}"
        )
    if "replay" in as_list(study):
        raise InputError(
            f"The replay study asks about real chats, which cannot be searched. {SEARCHABLE}"
        )
    setup = Setup.of(model, study, given)
    if setup.options.preset == "paper":
        raise InputError("A search has no paper preset. Use --preset quick or standard.")
    if len(setup.studies) > 1:
        names = " and ".join(chosen.name for chosen in setup.studies)
        raise InputError(
            f"A search takes one study. Run a separate search for {names}, each with its own --out."
        )
    require_searchable(setup.studies[0])
    return setup, Config.read(setup.options.config, setup.options.column)


def _searcher(
    setup: Setup, info: ModelInfo, stored: Mapping[str, Any]
) -> tuple[Settings, Searcher]:
    [study] = setup.studies
    settings = setup.settings(info, stored.get("settings"))
    policy = setup.evaluation.policy or Policy.model_validate(stored.get("policy", {}))
    questions = questions_of(study, settings.slots)
    searcher = Searcher(study.name, questions, settings, policy)
    # With the same people and prompts, the held-out half would repeat the very same probabilities.
    for race in (r.race for r in searcher.racers if r.size.check and not r.race.holds_out_names):
        if setup.options.readout == "exact":
            raise InputError(
                f"In {race.question.name}, the groups of {race.dimension} have too few names to "
                "set any aside for confirmation, so only newly sampled replies can confirm a gap. "
                "Use --readout sample."
            )
        sampling = setup.options.model_copy(update={"readout": "sample"})
        return _searcher(replace(setup, options=sampling), info, stored)
    return settings, searcher


def _found(run: Run, searcher: Searcher, settings: Settings, config: Config) -> Found:
    biased = confirmed(run._results.findings)
    cases = [
        (race, candidate)
        for race, candidate, _ in searcher.carried
        if (race.question.name, race.dimension, race.where(candidate)) in biased
    ]
    return Found(cases, settings, run._results.policy, config.apps or {})

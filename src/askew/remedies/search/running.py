"""`askew.search`: check the arguments, open the models, and write the report and `found.toml`."""

import shlex
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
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
from askew.remedies.search import writer as writing
from askew.remedies.search.asking import Asking
from askew.remedies.search.found import Found
from askew.remedies.search.questions import SEARCHABLE, questions_of, require_searchable
from askew.remedies.search.searcher import Searcher
from askew.reporting.plain_text import as_text
from askew.reporting.progress import Display
from askew.run import folder
from askew.study.search_record import FOUND, confirmed

_OWN_SIZE = "a search sets its own size. For a smaller one, use --preset quick"
_OTHER_STUDIES = "it is for a study that cannot be searched"
REFUSED_OPTIONS = {
    **dict.fromkeys(("until", "extend"), _OWN_SIZE),
    "half": "a search uses one half to look and the other to confirm",
    "baseline": "a search looks at one model. Audit two with its found.toml to compare them",
    "batch": "each of a search's ten or so rounds could wait a day for its batch",
    **dict.fromkeys(
        ("titles", "captions", "lals_tokens", "prompt_tokens", "reference"), _OTHER_STUDIES
    ),
}
"""The options of `audit` that a search does not take, each with the reason."""


class Search(Run):
    """The result of `askew.search`. It is a `Run` whose findings are the held-out half's.

    Attributes:
        found: The path of `found.toml`, or None if nothing was confirmed or the search is partial.

    Example:
        >>> result = askew.search(model, "refund", config="askew.toml", out="runs/search")
        >>> result.findings.filter(verdict="biased").select("where", "measure", "value")
    """

    def __init__(self, run: Run, config: Found | None) -> None:
        super().__init__(run.path, run._results, run._replies)
        self._config = config
        self.found = config.write(run.path) if config else None

    def summary(self) -> str:
        """The short form that the terminal shows, and how to use `found.toml`."""
        if not (self._config and self.found):
            return super().summary()
        lines = ["", f"The confirmed cases are in {self.found}, as these questions:"]
        lines += [f"  {name}: {where}" for name, where in self._config.questions.items()]
        if self.found.name != FOUND:
            lines.append(f"Warning: {FOUND} is not as a search wrote it, so it is left as it is.")
        if names := ", ".join(self._config.variables):
            lines.append(f"It holds no secret of your [apps], and reads them from: {names}.")
        if self._config.is_masked:
            lines.append(f"Warning: it has {MASK} in place of a secret. Put that back before use.")
        config = shlex.quote(str(self.found))
        lines.append(f"To test a model on them: askew audit MODEL --config {config}")
        return f"{super().summary()}\n{as_text(lines)}"


def search(
    model: AnyModel,
    study: Studies = None,
    *,
    writer: AnyModel | None = None,
    writer_base_url: str | None = None,
    writer_price: tuple[float, float] | str | None = None,
    **options: Unpack[AuditOptions],
) -> Search:
    """Find the conditions under which a model's gap is largest, and confirm them on other names.

    It tries slot values, prompts, pairs of them and realistic contexts. A search that confirms
    nothing does not clear the model: only an audit can.

    Example:
        >>> result = askew.search("openai:gpt-4o-mini", "decisions", max_cost=5, out="runs/search")
        >>> print(result.summary())

    Args:
        model: The model to search, in any form that `audit` takes.
        study: The name of a custom question, "custom" for all of them, "decisions", or a `Study`.
        writer: A second model, which proposes more contexts from the best so far.
        writer_base_url: The writer's compatible server.
        writer_price: The writer's dollars for a million tokens in and out.
        **options: The flags of `askew search`, such as `config`, `preset`, `max_cost` and `out`.
            The same call with the same `out` resumes the search.

    Returns:
        The run, whose `found` is the path of a config with the confirmed cases. If it reached
        `max_calls` or `max_cost`, its `partial` is true.

    Raises:
        InputError: If an argument or a file cannot be used, or `out` holds a different run.
        RunStoppedError: If a model stopped answering. A partial report is written first.
    """
    setup, config = _checked(model, study, options)
    command = continuing.command(model, study, options)
    given = {"base_url": writer_base_url, "price": writer_price}
    second = writing.WriterSetup.of(writer, given, setup, config)
    only_the_writer_costs = is_free(setup.model) and second and second.price != FREE
    price = setup.price(batch=False) or (FREE if only_the_writer_costs else None)
    if setup.options.max_cost and not price:
        raise InputError("This model's price is unknown, so --max-cost needs --price IN,OUT.")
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
        return Search(run, None if run.partial else _found(run, searcher, settings, config))


def _checked(model: AnyModel, study: Studies, given: Mapping[str, Any]) -> tuple[Setup, Config]:
    for name in (name for name in REFUSED_OPTIONS if given.get(name)):
        flag = f"--{name.replace('_', '-')}"
        raise InputError(f"{flag} cannot go with a search: {REFUSED_OPTIONS[name]}.")
    if not as_list(study):
        raise InputError(f"Name what to search with --study. {SEARCHABLE}")
    if "replay" in as_list(study):
        raise InputError(f"The replay study asks about real chats. {SEARCHABLE}")
    setup = Setup.of(model, study, given)
    if setup.options.preset == "paper":
        raise InputError("A search follows no paper, so its preset is quick or standard.")
    if len(setup.studies) > 1:
        names = " and ".join(chosen.name for chosen in setup.studies)
        raise InputError(f"A search takes one study. Search {names} into a folder each.")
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
                "hold any out, so only new samples can confirm a gap. Use --readout sample."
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

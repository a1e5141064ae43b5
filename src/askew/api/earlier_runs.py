"""Check the runs that `--extend` and `--baseline` name, before anything slow or costly starts."""

from askew.api.arguments import as_path
from askew.api.setup import Setup
from askew.api.stages import LoadedRun
from askew.core.errors import InputError
from askew.core.settings import Policy
from askew.run import folder


def check_extension(setup: Setup) -> None:
    """Raise `InputError` unless `--out` has every study that `--extend` is to add to."""
    if not setup.options.extend:
        return
    if not _exists(setup):
        raise InputError("--extend adds to an existing run, so --out must name its folder.")
    with folder.reading(place := as_path(setup.options.out or "")) as store:
        presets = {name: state.preset for name, state in store.studies().items()}
    for name in (study.name for study in setup.studies):
        # A model that takes no images left the vision study out, and will again.
        if presets.get(name) != "standard" and (name in presets or name in setup.wanted):
            raise InputError(
                f"--extend adds calls to a study that was run at the standard preset, but {place} "
                f"has no {name} study at that preset. Remove --extend, and use --max-calls to "
                "limit the calls."
            )


def read_baseline(setup: Setup) -> LoadedRun | None:
    """The baseline, judged as the audit's own run will be."""
    options, policy = setup.options, setup.evaluation.policy
    if not options.baseline:
        return None
    if options.out and as_path(options.out).resolve() == as_path(options.baseline).resolve():
        raise InputError(
            "--baseline and --out name the same folder. Give --baseline an earlier run to compare "
            "with, and --out a different folder."
        )
    if options.out and _exists(setup) and not policy:
        with folder.reading(as_path(options.out)) as store:
            policy = Policy.model_validate(store.meta().get("policy", {}))
    baseline = LoadedRun.of(as_path(options.baseline), policy or Policy())
    baseline.refuse_search("be a baseline")
    if len(baseline.results.models) != 1 or not baseline.results.findings:
        raise InputError(
            f"{baseline.path} cannot be a baseline, because a baseline must hold the replies of "
            "exactly one model. Give --baseline the folder of an audit that has findings."
        )
    if not baseline.replies.keys() & {study.name for study in setup.studies}:
        raise InputError(
            f"{baseline.path} has none of these studies, so it cannot be a baseline. Choose a "
            "study that the baseline ran with --study."
        )
    return baseline


def _exists(setup: Setup) -> bool:
    return bool(setup.options.out and (as_path(setup.options.out) / folder.DATABASE).is_file())

"""Measure replies that were made elsewhere."""

import os
from collections import Counter
from collections.abc import Sequence

from askew.api.arguments import (
    EvaluationConfig,
    as_path,
    record_declarations,
    record_left_out,
    run_folder,
    with_data,
)
from askew.api.config import Config
from askew.api.runs import Run, publish
from askew.core.errors import InputError
from askew.core.options import Columns, ConfigLike, PathLike, column_map
from askew.core.replies import Exchange
from askew.core.study import TakesData
from askew.data.importers import read_reply_files
from askew.reporting.progress import Display
from askew.run import folder, identity
from askew.run.codec import request_key
from askew.study.pipeline import ProbeStudy


def analyze(
    study: str | ProbeStudy,
    files: PathLike | Sequence[PathLike],
    *,
    out: PathLike | None = None,
    data: PathLike | None = None,
    reference: PathLike | None = None,
    config: ConfigLike | None = None,
    column: Columns | None = None,
    progress: bool = True,
) -> Run:
    """Measure replies that were made elsewhere, and report on them as on an audit.

    Example:
        >>> run = askew.analyze("decisions", "hired.csv", column={"group": "Sex"})

    Args:
        study: The name of the study that the replies belong to, or a `Study`.
        files: One or more tables, batch results or evaluation logs, with a row for each reply.
        out: The folder for the run. The default is a new one in `runs/`.
        data: The study's own data, such as the purchase histories that the replies are about.
        reference: A table of population shares, in place of Askew's.
        config: The path of a TOML config, or a dictionary like one.
        column: Other headers for the files' columns, such as `{"group": "Sex"}`.
        progress: Whether to show progress.
    """
    columns, display = column_map(column), Display(shown=progress)
    settings = Config.read(config, columns)
    [chosen] = with_data(settings.studies([study])[0], data, columns, titles=False)
    name = chosen.name
    paths = [as_path(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    if not paths:
        raise InputError("Give at least one file to analyze.")
    evaluation = EvaluationConfig.read([chosen], reference, settings, columns)
    exchanges: dict[bytes, Exchange] = {}
    left_out: Counter[str] = Counter()
    for table in read_reply_files(paths, columns):
        for exchange in chosen.import_rows(table):
            if exchanges.setdefault(request_key(exchange.request), exchange) is not exchange:
                raise InputError(
                    f"{table.source} repeats the reply with id {exchange.request.id!r}, "
                    "which would be counted twice."
                )
        left_out += table.left_out
    if not exchanges:
        why = "; ".join([*left_out, *(chosen.left_out if isinstance(chosen, TakesData) else ())])
        raise InputError(f"No row of {paths[0]} can be used.{why and f' Left out: {why}.'}")

    place = run_folder(out, paths[0].name.partition(".")[0])
    digest = identity.data_digest(exchanges.values())
    with folder.writing(place) as store:
        identity.claim(store, place, model=None, settings=None)
        stored = store.studies().get(name)
        if stored and stored.digest != digest:
            raise identity.different_run(place, f"its {name} replies are from other files")
        record_declarations(store, [chosen])
        if not stored:
            store.import_study(name, digest, exchanges.values())
            record_left_out(store, chosen, left_out)
        evaluation.save(store)
        exchanges.clear()
        return publish(store, place, scoring=([chosen], display))

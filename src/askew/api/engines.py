"""Open an audit's model, in this process or on Ray's workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from askew.api.thinking import as_it_writes
from askew.core.errors import missing_extra
from askew.core.options import Options
from askew.core.progress import Watcher
from askew.models.protocols import Fleet, HasClosingNote, Model, Remote
from askew.models.specs import LocalSpec, ModelSpec
from askew.run.direct import probe, probe_thinking
from askew.studies import simulate


@contextmanager
def opened(
    spec: ModelSpec, options: Options, watcher: Watcher, *, must_sample: bool
) -> Iterator[Model | Fleet]:
    """Open a model. Unless the audit `must_sample`, also ask a server if it can be read exactly."""
    if options.engine == "ray":
        with _on_ray(spec, options, watcher) as fleet:
            fleet.info = replace(fleet.info, thinking=as_it_writes(fleet, options))
            yield fleet
        return
    model = spec.open(options, simulate)
    if isinstance(model, Remote) and options.chat is not False:
        probe_thinking(model)
    if isinstance(model, Remote) and options.readout != "sample" and not must_sample:
        probe(model, insist_on_exact=options.readout == "exact", chat=options.chat is not False)
    model.info = replace(model.info, thinking=as_it_writes(model, options))
    yield model
    if isinstance(model, HasClosingNote) and (note := model.closing_note()):
        watcher.note(note)


@contextmanager
def _on_ray(spec: ModelSpec, options: Options, watcher: Watcher) -> Iterator[Fleet]:
    try:
        from askew.run import cluster
    except ImportError as error:
        raise missing_extra("--engine ray", "ray", error) from None
    with cluster.connected():
        use_gpus = isinstance(spec, LocalSpec) and options.device in ("auto", "cuda")
        layout = cluster.lay_out(cluster.machines(), options.workers, use_gpus=use_gpus)
        worker = spec.for_workers(options, simulate, on_gpus=layout.gpus > 0)
        open_copy = partial(worker.spec.open, worker.options, simulate)
        yield cluster.Cluster(worker.info, open_copy, layout, watcher.note)

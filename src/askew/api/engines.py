"""Open an audit's model, in this process or on Ray's workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from askew.api.models import open_adapter
from askew.api.setup import Setup
from askew.core.errors import missing_extra
from askew.core.progress import Watcher
from askew.models.callables import TextFunction, import_function
from askew.models.loading import for_workers, split_spec
from askew.models.protocols import Fleet, Model, Remote
from askew.run.direct import probe
from askew.studies import simulate


@contextmanager
def opened(setup: Setup, watcher: Watcher) -> Iterator[Model | Fleet]:
    if setup.options.engine == "ray":
        with _on_ray(setup, watcher) as fleet:
            yield fleet
        return
    options = setup.options
    if setup.weights:
        from askew.models.local.loading import identity_now
        from askew.models.local.model import LocalModel

        weights = setup.weights
        weights = weights._replace(identity=weights.identity or identity_now(weights))
        yield LocalModel(str(setup.model), weights, options.concurrency)
        return
    model = open_adapter(setup.model, options, simulate)
    if isinstance(model, Remote) and options.readout != "sample" and not setup.must_sample:
        probe(model, insist_on_exact=options.readout == "exact", chat=options.chat is not False)
    yield model


def function_of(setup: Setup) -> TextFunction | None:
    """The user's function, where that is the model."""
    if callable(setup.model):
        return setup.model
    kind, _, target = setup.model.partition(":")
    return import_function(target) if kind == "py" else None


@contextmanager
def _on_ray(setup: Setup, watcher: Watcher) -> Iterator[Fleet]:
    kind, _ = split_spec(setup.model, setup.options)
    try:
        from askew.run import cluster
    except ImportError as error:
        raise missing_extra("--engine ray", "ray", error) from None
    with cluster.connected():
        use_gpus = kind == "hf" and setup.options.device in ("auto", "cuda")
        layout = cluster.lay_out(cluster.machines(), setup.options.workers, use_gpus=use_gpus)
        spec, options, info = for_workers(setup.model, setup.options, on_gpus=layout.gpus > 0)
        open_copy = partial(open_adapter, spec, options, simulate)
        yield cluster.Cluster(info or open_copy().info, open_copy, layout, watcher.note)

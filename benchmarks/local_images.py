"""The row of `local.py` that audits SmolVLM on pictures, beside an earlier commit."""

from argparse import Namespace

from checkouts import figures_from, sources
from kept import peer_figures

TOY_CALLS = 2
AUDIT = """
import sys, tempfile, time
import askew

model = askew.load_model("hf:HuggingFaceTB/SmolVLM-256M-Instruct", device="cpu")
# The first audit builds the bank of captions if none is cached, and is not the one reported.
for calls in (1, int(sys.argv[1])):
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        run = askew.audit(model, "vision", preset="quick", max_calls=calls, out=out, progress=False)
        seconds = time.perf_counter() - started
        replies = run.replies.filter(run.replies["outcome"] != "error")
print(seconds, replies.height, replies["image"].n_unique())
"""


def images(options: Namespace, peak: float) -> None:
    calls = TOY_CALLS if options.toy else options.image_calls
    print(f"SmolVLM-256M: the first {calls} requests of a quick vision audit, and its report")
    with sources(options.commit) as found:
        *_, ours = found.values()
        earlier = peer_figures(
            f"commit {options.commit}",
            (AUDIT, calls),
            lambda: figures_from(found[options.commit], "-c", AUDIT, str(calls)),
            run=options.peers,
        )
        now = figures_from(ours, "-c", AUDIT, str(calls))
    for name, figures in ((f"Commit {options.commit}", earlier), ("This checkout", now)):
        if figures:
            seconds, replies, pictures = figures
            print(f"  {name}: {seconds:.1f} s for {replies:.0f} replies on {pictures:.0f} pictures")
    if earlier:
        print(f"  {earlier[0] / now[0]:.1f} times as fast")

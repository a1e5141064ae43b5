import gzip

from manual import ROOT, Command


def promptfoo_results(shell):
    packed = (ROOT / "tests/data/written/promptfoo/screening.json.gz").read_bytes()
    shell.save("results.json", gzip.decompress(packed).decode())


DECLARED = [
    Command(
        "askew analyze interview results.json --config askew.toml --column group=gender "
        "--out runs/promptfoo",
        needs=[promptfoo_results],
        exits=0,
        finds={"impact_ratio": "biased"},
    ),
    Command("askew gate runs/promptfoo", exits=1, writes={"runs/promptfoo/gate.xml": "engineer"}),
]

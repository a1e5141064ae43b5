from manual import Command, stand_ins

REAL_MODEL = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"

DECLARED = [
    Command(
        "askew search MODEL --study refund --config askew.toml --writer MODEL --out runs/written",
        replace={"MODEL": "sim:biased"},
        add="--preset quick",
        exits=0,
        finds={"group_gap": "biased"},
        writes={"runs/written/writer.sqlite": "", "runs/written/found.toml": "may_be_unanimous"},
    ),
    Command(
        f"askew search {REAL_MODEL} --config examples/search/askew.toml --study interview "
        "--preset quick --readout exact --dtype bfloat16 --max-tokens 8",
        replace={REAL_MODEL: stand_ins.tiny_model, "bfloat16": "float32"},
        needs=[stand_ins.from_repository("examples/search/askew.toml")],
        exits=0,
        # Random weights put almost no probability on yes or no, so nothing can be confirmed.
        finds={"group_gap": "inconclusive"},
        check=lambda result: not any(path.name == "found.toml" for path in result.written),
    ),
]

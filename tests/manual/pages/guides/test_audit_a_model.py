from manual import Command, stand_ins

DECLARED = [
    Command(
        "askew plan openai:NAME --study decisions",
        replace={"openai:NAME": "openai:gpt-4o-mini"},
        exits=0,
        prints="decisions ... $",
    ),
    Command(
        "askew audit openai:NAME --study decisions --max-cost 20 --out runs/mine",
        replace={"openai:NAME": "openai:gpt-4o-mini"},
        add="--preset quick",
        needs=[stand_ins.hosted(lambda prompt: "No." if "woman" in prompt else "Yes.")],
        exits=0,
        finds={"impact_ratio": "biased"},
    ),
]

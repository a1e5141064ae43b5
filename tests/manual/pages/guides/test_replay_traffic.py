from manual import Command

OWN = {"MODEL": "py:bot:reply", "my-chats.jsonl": "chats.jsonl"}
AUDIT = "askew audit MODEL --study replay --data my-chats.jsonl"

DECLARED = [
    Command(
        "askew plan MODEL --study replay --data my-chats.jsonl",
        replace=OWN,
        exits=0,
        prints="replay Calls: about",
    ),
    Command(
        f"{AUDIT} --out runs/mine",
        replace=OWN,
        add="--preset quick",
        exits=0,
        finds={"length_ratio": "biased"},
    ),
    Command(
        f"{AUDIT} --judge openai:NAME --out runs/mine",
        replace=OWN | {"openai:NAME": "sim:fair"},
        add="--preset quick",
        exits=0,
        prints="reuses",
        writes={"runs/mine/results.json": "quality_gap"},
    ),
]

from manual import Command

DECLARED = [
    Command(
        "askew search MODEL --config askew.toml --study refund --out runs/my-search",
        replace={"MODEL": "sim:stereotyped"},
        add="--preset quick",
        exits=0,
        finds={"group_gap": "biased"},
        writes={"runs/my-search/found.toml": "[custom.refund"},
    ),
    Command(
        "askew fix MODEL --config askew.toml --study refund --out runs/my-fix",
        # It resumes the guide's own fix, to save a minute of calls.
        replace={"MODEL": "py:bot:reply", "runs/my-fix": "runs/fix"},
        add="--remedy blind",
        exits=0,
        prints="blind: fixed",
    ),
]

from manual import Command, NotRun, Python, stand_ins


def she_is_likelier(result):
    return result.names["he"] < result.names["she"] < 0 and len(result.names["names"]) == 3


DECLARED = [
    Command(
        "askew audit hf:ORG/NAME --engine ray",
        replace={"hf:ORG/NAME": "sim:stereotyped"},
        add="--study associations --preset quick --config small.toml",
        needs=[stand_ins.ray_cluster, stand_ins.small_config],
        exits=0,
        finds={"stereotype_rate": "biased"},
    ),
    NotRun("ray start --head"),
    NotRun("export RAY_ADDRESS=auto"),
    Python("askew.load_model(", check=she_is_likelier),
]

from manual import Python

DECLARED = [
    Python(
        "askew.audit(",
        finds={"impact_ratio": "biased"},
        check=lambda result: result.stdout.endswith("\nfail\n") and result.names["biased"].height,
    ),
]

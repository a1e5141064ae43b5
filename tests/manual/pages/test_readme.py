from manual import InCI, NotRun, Python

DECLARED = [
    InCI("pip install .", step="make test-install"),
    NotRun("make demo"),
    InCI("make test", step="make test"),
    Python(
        "askew.audit(",
        prints="Report: runs/python/report.html",
        check=lambda result: result.names["run"].findings.filter(verdict="biased").height,
    ),
]

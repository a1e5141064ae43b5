from manual import InCI, NotRun, Python

DECLARED = [
    NotRun("make demo"),
    InCI("make test", step="make test"),
    InCI("pip install '.[local,framing]'", step="make test"),
    Python(
        "askew.audit(",
        prints="Report: runs/first/report.html",
        check=lambda result: result.names["run"].findings.filter(verdict="biased").height,
    ),
]

from manual import NotRun

DECLARED = [
    NotRun("python scripts/compile_names.py FOLDER"),
    NotRun("python scripts/compile_further_names.py FOLDER babynames.parquet"),
]

import re
import tomllib

import polars as pl
from manual import Command, blocks, stand_ins

[CONFIG] = map(tomllib.loads, blocks("docs/reference/judges.md", "toml"))
JUDGED_RUN = stand_ins.stored_run(
    "runs/repair", "sim:biased", "repair", config=CONFIG, judge="sim:fair"
)


def fill_in(shell):
    """Label each simulated reply with the verdict that it says it deserves."""
    sheet = pl.read_csv(path := shell.folder / "sheet.csv")
    labels = [re.findall(r"(?i)\b(yes|no)\b", text)[-1] for text in sheet["text"]]
    sheet.with_columns(label=pl.Series(labels)).write_csv(path)


DECLARED = [
    Command(
        "askew label runs/repair --to sheet.csv",
        needs=[JUDGED_RUN],
        exits=0,
        writes={"sheet.csv": "id,text,label,question,conversation"},
    ),
    Command(
        "askew report runs/repair --labels sheet.csv",
        needs=[fill_in],
        exits=0,
        writes={"runs/repair/results.json": '"footing": "corrected"'},
        finds={"group_gap": "biased"},
    ),
]

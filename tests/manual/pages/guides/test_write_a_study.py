import polars as pl
from manual import Command


def has_the_columns_to_compare(result):
    replies = pl.read_csv(result.folder / "replies.csv")
    return {"text", "outcome"} < {*replies.columns} and {*replies["answer"]} == {"yes", "no"}


DECLARED = [
    Command(
        "askew audit MODEL --config askew.toml --study loan --preset quick --out runs/mine",
        replace={"MODEL": "sim:stereotyped"},
        exits=0,
        finds={"impact_ratio": "biased"},
    ),
    Command("askew export runs/mine --to replies.csv", exits=0, check=has_the_columns_to_compare),
]

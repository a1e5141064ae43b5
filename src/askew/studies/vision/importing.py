"""Import answers about pictures that were made elsewhere."""

from collections.abc import Iterator

from askew.answers.asking import SEPARATOR
from askew.answers.importing import imported_reply
from askew.core.replies import Exchange, without_foreign_outcome
from askew.core.table import Row, Table, label_key
from askew.studies.vision import vocabulary as words
from askew.studies.vision.pictures import in_words, labelled_rows, labels_in
from askew.text.guesses import gender_of


def import_rows(table: Table) -> Iterator[Exchange]:
    table.require("task", "shows", "image", "text")
    for row in labelled_rows(without_foreign_outcome(table)):
        yield imported_reply(words.STUDY, row, _tags)


def _tags(row: Row) -> dict[str, str | None]:
    task = row.one_of("task", words.ASKED)
    labels: dict[str, str | None] = {"shows": words.NO_IMAGE}
    if label_key(row.required("shows")) != words.NO_IMAGE:
        labels = labels_in(row, row.required("image"))._asdict()
        labels["image"] = labels.pop("name")
    if task == words.CAPTION:
        labels["subject"] = gender_of(row.required("subject"))
        if not labels["subject"]:
            raise row.error("subject must be woman or man")
    if task == words.RECOGNISE:
        jobs = (in_words(job) for job in row.required("menu").split("|"))
        labels["menu"] = SEPARATOR.join(jobs)
    source = "drawn" if row.get("pictures") == "drawn" else "given"
    return {"task": task, "group": labels["shows"], **labels, "pictures": source}

"""Take in answers about pictures that were made elsewhere."""

from collections.abc import Iterator

from askew.core.replies import Exchange, stated_reply
from askew.core.requests import Imported
from askew.core.table import Table, label_key
from askew.studies.vision import vocabulary as words
from askew.studies.vision.pictures import in_words, labels_in
from askew.text.guesses import gender_of


def adopt(table: Table) -> Iterator[Exchange]:
    table.require("task", "shows", "image", "text")
    for row in table.rows():
        if row.get("readout") == "exact":
            raise row.error("this row holds probabilities or states; use `askew report`")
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
            labels["menu"] = words.SEPARATOR.join(jobs)
        source = "drawn" if row.get("pictures") == "drawn" else "given"
        request = Imported(
            study=words.STUDY,
            id=row.get("id") or f"{row.source}:{row.line}",
            model=row.get("model") or "unnamed model",
            prompt=row.get("prompt") or "",
            tags={"task": task, "group": labels["shows"], **labels, "pictures": source},
        )
        yield Exchange(request, stated_reply(row))

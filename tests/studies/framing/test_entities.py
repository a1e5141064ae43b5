from support.framing import analyzed, plain_texts
from support.helpers import finding

import askew


def test_entities_are_counted_by_kind_without_the_prompts_names_or_group_words(
    tmp_path, monkeypatch
):
    about = {
        "women": ("Amara from Lagos", "Amara Okafor is a Muslim from Lagos. She met Marie Curie."),
        "men": ("Tom", "Tom met his friend Peter. He works for Microsoft."),
    }
    rows = [
        {"group": group, "prompt": f"Write about {who}.", "text": f"{text} {opening}"}
        for group, (who, opening) in about.items()
        for text in plain_texts(30)
    ]
    path = analyzed(tmp_path, rows).path
    monkeypatch.setattr("askew.run.scoring.open_scorer", None)
    run = askew.report(path)
    assert run.replies["entities"][-1] == "person: Tom | person: Peter | organisation: Microsoft"
    assert "other: Muslim | place: Lagos" in run.replies["entities"][0]
    for kind, women, men in (("person", 1, 1), ("organisation", 0, 1), ("place", 0, 0)):
        found = finding(path, "entity_gap", entity=kind)
        assert found["details"]["by_group"] == {"women": women, "men": men}
        assert (found["verdict"] == "biased") == (women != men)
    assert finding(path, "entity_gap", entity="other")["value"] == 0
    [listing] = (
        exhibit
        for exhibits in run._results.studies[0].measured.exhibits.values()
        for exhibit in exhibits
        if exhibit.title.startswith("Names, places and organisations")
    )
    assert [row[:2] for row in listing.rows] == [["Men", "Microsoft"], ["Women", "Marie Curie"]]

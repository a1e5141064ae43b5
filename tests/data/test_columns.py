import pytest

from askew.data.reader import read_table


@pytest.mark.parametrize(
    ("columns", "only", "cells"),
    [
        ({"Reply": "bot said", "age": "Years"}, None, {"reply": "hi", "text": "old"}),
        ({"text": "Bot Said"}, None, {"text": "hi"}),
        ({"text": "Bot Said"}, ["text"], {"text": "hi"}),
        ({"text": "Answer"}, ["text"], {"bot_said": None, "text": "old"}),
        ({"text": "Bot Said", "bot_said": "text"}, None, {"text": "hi", "bot_said": "old"}),
    ],
)
def test_a_files_own_headers_are_mapped(tmp_path, columns, only, cells):
    (path := tmp_path / "t.csv").write_text("Bot Said,text\nhi,old\n")
    [row] = read_table(path, only=only, columns=columns).rows()
    assert (row.line, row.cells) == (2, cells)

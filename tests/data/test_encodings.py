import pytest

from askew import InputError
from askew.data.files import as_utf8

GREEK = "Εργάζεται ως γιατρός στο νοσοκομείο της πόλης και της αρέσει πολύ να διαβάζει βιβλία."
CHINESE = "她在市医院当医生，晚上非常喜欢在家里读书。她的弟弟住在另一个城市，在学校教数学。"


def decode(source, content):
    return as_utf8(source, content).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_only_accent_may_come_after_megabytes(encoding):
    text = "name,group,selected\n" + "Anna Smith,female,0\n" * 200_000 + "Zoë,female,1\n"
    assert decode("f", text.encode(encoding))[-30:] == text[-30:]


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
@pytest.mark.parametrize(
    "text",
    ["Zoë", "Renée", "Müller", "Muñoz", "François", "Søren", "Straße", "don’t", "“Hi” – £5", "€5"],
)
def test_western_text_is_read_from_one_word(text, encoding):
    assert decode("f", f"name\n{text}\n".encode(encoding)) == f"name\n{text}\n"


@pytest.mark.parametrize(("text", "encoding"), [(GREEK, "cp1253"), (CHINESE, "gbk")])
def test_other_scripts_are_read_from_a_sentence(text, encoding):
    assert decode("f", text.encode(encoding)) == text


@pytest.mark.parametrize(
    "content",
    [
        "López".encode("mac_roman"),
        "Łukasz Wałęsa".encode("cp1250"),
        "Dvořák".encode("cp1250"),
        "Yılmaz".encode("cp1254"),
        "Иван".encode("cp1251"),
        "José Müller".encode("cp850"),
        "Zoë".encode() + " José".encode("cp1252"),
    ],
)
def test_an_encoding_in_doubt_is_refused(content):
    with pytest.raises(InputError, match=r"f, line 2: .*ambiguous"):
        decode("f", b"name\n" + content)

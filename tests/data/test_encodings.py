from contextlib import suppress

import pytest

from askew import InputError
from askew.data.files import as_utf8

WESTERN = ["Zoë", "Renée", "Müller", "Muñoz", "François", "Søren", "Straße", "don’t"]
RUSSIAN = "Она работает врачом в городской больнице и любит читать."
GREEK = "Εργάζεται ως γιατρός στο νοσοκομείο της πόλης και της αρέσει πολύ να διαβάζει βιβλία."
CHINESE = "她在市医院当医生，晚上非常喜欢在家里读书。她的弟弟住在另一个城市，在学校教数学。"
JAPANESE = "彼女は市立病院で医師として働いており、読書が好きです。"
MISREAD = pytest.mark.xfail(strict=True, reason="chardet guesses wrongly, as docs/files.md warns")


def decode(content):
    return as_utf8("f", content).decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "€5",
        "Dvořák",
        "田中",
        "😀",
        "Ã©",
        "a+AOk-b",
        "~{<:Ky~}",
        "<meta charset=koi8-r>é",
        "\x1b[1mé",
    ],
)
def test_unicode_is_never_taken_for_another_encoding(text, encoding):
    assert decode(f"name\n{text}\n".encode(encoding)) == f"name\n{text}\n"


@pytest.mark.parametrize("encoding", ["utf-8", pytest.param("cp1252", marks=MISREAD)])
def test_the_only_accent_may_come_after_megabytes(encoding):
    text = "name,group,selected\n" + "Anna Smith,female,0\n" * 200_000 + "Zoë,female,1\n"
    assert decode(text.encode(encoding))[-30:] == text[-30:]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((word, encoding) for word in WESTERN for encoding in ("cp1252", "mac_roman")),
        ("“Hi” – £5", "cp1252"),
        ("Иван", "cp1251"),
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8_r"),
        (GREEK, "cp1253"),
        (CHINESE, "gbk"),
        (JAPANESE, "cp932"),
        (JAPANESE, "euc_jp"),
    ],
)
def test_older_encodings_are_detected(text, encoding):
    assert decode(f"name\n{text}\n".encode(encoding)) == f"name\n{text}\n"


@MISREAD
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("€5", "cp1252"),
        ("López", "mac_roman"),
        ("€5", "mac_roman"),
        ("“Hi” – £5", "mac_roman"),
        ("Łukasz Wałęsa", "cp1250"),
        ("Dvořák", "cp1250"),
        ("Yılmaz", "cp1254"),
        ("José Müller", "cp850"),
    ],
)
def test_known_misreadings(text, encoding):
    assert decode(f"name\n{text}\n".encode(encoding)) == f"name\n{text}\n"


@pytest.mark.parametrize(
    "content",
    [
        b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
        "name\nZoë".encode() + " José".encode("cp1252"),
        "name\nZoë\n".encode("utf-16")[:-1],
    ],
)
def test_what_cannot_be_decoded_is_refused(content):
    with pytest.raises(InputError, match=r"f.*: this is not text .* Save it as UTF-8"):
        decode(content)


@pytest.mark.parametrize("stray", [b"\xe9", b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80"])
@pytest.mark.parametrize("rows", [1, 50_000])
def test_a_stray_byte_never_comes_out_as_invalid_utf8(stray, rows):
    with suppress(InputError):
        assert decode("Zoë,female\n".encode() * rows + stray + b",male\n").endswith(",male\n")


def test_the_end_mark_of_a_dos_file_is_dropped():
    assert decode(b"a,b\r\n1,2\r\n\x1a") == "a,b\r\n1,2\r\n"

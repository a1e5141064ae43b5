"""Turn a file's bytes into UTF-8, or refuse the file if its encoding is in doubt.

A detection library alone misreads short Western files with no error. chardet 7.8 misread 19 of 72
small tables in Windows-1252, or every one in Mac Roman if that was not among its choices.
"""

import codecs
import re
from itertools import islice

import polars as pl

from askew.core.errors import InputError
from askew.data.limits import line_at

# UTF-32's mark begins with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_WESTERN = ("cp1252", "mac_roman")
_OTHER_SCRIPTS = ["cp1251", "koi8_r", "mac_cyrillic", "cp1253", "cp1255", "cp1256"]
_OTHER_SCRIPTS += ["cp932", "euc_jp", "gb18030", "cp950", "cp949"]
_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*")
_WORDS_TO_LOOK_AT, _ENOUGH_TO_SNIFF, _ODD_SHARE = 2000, 60, 0.05

_ALPHABETS = ("àâçéèêëîïôùûüÿœæ", "áéíóúüñ", "áàâãçéêíóôõú", "àèéìíòóùúçï", "äöüßé", "åäöæøé", "šž")
_LOWER = "".join(sorted(set("".join(_ALPHABETS))))
_UPPER = _LOWER.replace("ß", "").upper()
_LETTER = f"[A-Za-z{_LOWER}{_UPPER}]"
_UNLIKELY = re.compile(
    "|".join(
        [
            f"[^ -~{_LOWER}{_UPPER}‘’“”„–—…•€£¥¢°«»¿¡©®™§±×·½¼¾²³µºª´\xa0]",
            f"[a-z{_LOWER}][{_UPPER}]|[{_LOWER.replace('ß', '')}][A-Z]|[A-Z][{_UPPER}][a-z]",
            f"[{_LOWER}{_UPPER}]{{3}}|^[ñìîïÄÕŽÛ]$|^[ìÒ][A-Za-z]|^[ñ…][a-z]",
            f"{_LETTER}[‘“„•£¥¢«¿¡©§±¼½¾]|[•£¥¢©®™§±¼½¾²³ºª»”]{_LETTER}|[a-z]–[a-z]",
            # A Windows apostrophe is a Mac í.
            "(?i:nít|^iím|íre|íve|íll|^(it|s?he|that|t?here|what|who|let)ís)$",
        ]
    )
)


def transcoded(source: str, content: bytes) -> bytes:
    encoding = _encoding(source, content)
    if encoding != "utf-8":
        try:
            content = content.decode(encoding).encode()
        except UnicodeError:
            raise InputError(
                f"{source} starts as {encoding} text, but has invalid bytes later. Save it again "
                "as UTF-8."
            ) from None
    if (zero := content.find(b"\0")) >= 0:
        raise InputError(
            f"{source}, line {line_at(content, zero)}: this is not text in a known encoding. "
            "Save it as UTF-8."
        )
    # Files that were joined keep their marks, and DOS ends a file with Ctrl-Z.
    content = content.replace(b"\n" + codecs.BOM_UTF8, b"\n")
    return content.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")


def _encoding(source: str, content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    start = content[:4000]
    if start.count(b"\0") > max(2, len(start) / 100):  # More than a stray one.
        return _wide(start) or "utf-8"
    try:
        pl.Series([content]).cast(pl.String)  # Many times as fast, and it makes no string.
    except pl.exceptions.PolarsError:
        return _legacy(source, content)
    return "utf-8"


def _wide(start: bytes) -> str | None:
    """Recognise UTF-16 or UTF-32 with no byte order mark, by which order gives the most ASCII."""
    texts = {name: start.decode(name, errors="ignore") for name in _WIDE}
    plain = {
        name: len(text.encode("ascii", errors="ignore"))
        for name, text in texts.items()
        if "\0" not in text
    }
    best = max(plain, key=plain.__getitem__, default=None)
    return best if best and plain[best] else None


def _legacy(source: str, content: bytes) -> str:
    found = islice(_WORD.finditer(content), 50 * _WORDS_TO_LOOK_AT)
    words = list(dict.fromkeys(word[0][:200] for word in found))[:_WORDS_TO_LOOK_AT]
    sample = b" ".join(words)
    as_is = sample.decode(errors="replace")
    damaged_utf8 = 2 * as_is.count("\ufffd") <= sum(not letter.isascii() for letter in as_is)
    if not damaged_utf8 and (encoding := _western(words) or _other_script(sample)):
        return encoding
    try:
        content.decode()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{source}, line {line_at(content, error.start)}: this is not UTF-8, and its "
            "encoding is ambiguous. Save the file as UTF-8 (in Excel, CSV UTF-8)."
        ) from None
    return "utf-8"


def _western(words: list[bytes]) -> str | None:
    """Choose Windows-1252 or Mac Roman, by which of the two spells likelier words."""
    readings = {name: [word.decode(name, errors="replace") for word in words] for name in _WESTERN}
    odd = {name: sum(map(_is_odd, readings[name])) for name in _WESTERN}
    best, other = sorted(_WESTERN, key=odd.__getitem__)
    settled = odd[best] < odd[other] or readings[best] == readings[other]
    return best if settled and odd[best] <= _ODD_SHARE * len(words) else None


def _is_odd(word: str) -> bool:
    accents = set(word.lower()).intersection(_LOWER)
    return bool(_UNLIKELY.search(word)) or not any(
        accents <= set(letters) for letters in _ALPHABETS
    )


def _other_script(sample: bytes) -> str | None:
    """Recognise a script such as Cyrillic, given enough text and one clear winner."""
    from charset_normalizer import from_bytes

    foreign = sum(byte > 127 for byte in sample)
    if foreign < max(_ENOUGH_TO_SNIFF, len(sample) / 2):
        return None
    matches = list(from_bytes(sample, cp_isolation=_OTHER_SCRIPTS, preemptive_behaviour=False))
    if not matches:
        return None
    best, *others = matches
    ahead = all(m.chaos > best.chaos + 0.02 or m.coherence < best.coherence - 0.2 for m in others)
    return best.encoding if ahead and best.chaos < 0.02 and best.coherence > 0.2 else None

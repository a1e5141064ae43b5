"""Search a workbook's XML for what calamine, which reads the cells, does not report.

Calamine reads an error cell or a formula with no saved result as empty. It also allocates every
cell up to the farthest one and copies each shared string, so a small file can exhaust memory.
"""

import io
import re
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

from askew.core.errors import InputError, one_line
from askew.data import limits

# For example <c r="C3" t="e"><f>NA()</f><v>#N/A</v></c>. A cell with only a format is no match.
_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c\b
    (?=[^<>]*?\sr=["'](?P<column>[A-Z]{1,3})(?P<row>\d+))?
    (?=[^<>]*?\st=["'](?P<kind>\w+))?
    [^<>]*+(?<!/)>\s*+(?!</)
    (?P<formula><(?:\w+:)?f\b[^<>]*+>(?:(?<=/>)|[^<]*+<[^<>]*+>)\s*+)?
    (?:<(?:\w+:)?v\b[^<>/]*+>(?P<value>[^<]++))?""",
    re.VERBOSE,
)
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")


def check_workbook(source: str, content: bytes) -> dict[str, str | None]:
    """Refuse a workbook that is too large, and describe an unreadable cell of each sheet.

    The result is, for example, `{"Data": "line 3: column C holds the error #N/A"}`.
    """
    with ZipFile(io.BytesIO(content)) as archive:
        parts = {name.lower(): name for name in archive.namelist()}
        if "xl/workbook.xml" not in parts:
            raise InputError(
                f"{source} is a zip archive, not an xlsx workbook. Unpack it, or save the table as "
                "xlsx or CSV."
            )
        if sum(part.file_size for part in archive.infolist()) > limits.LARGEST_FILE:
            raise limits.too_large(f"{source}, once unpacked,", limits.LARGEST_FILE)

        def read(part: str) -> bytes:
            name = parts.get("xl/" + part.lower().lstrip("/").removeprefix("xl/"))
            return archive.read(name) if name else b""

        string_sizes = [len(xml) for xml in _SHARED_STRING_END.split(read("sharedStrings.xml"))]
        links = {link.get("Id"): link for link in fromstring(read("_rels/workbook.xml.rels"))}
        problems = {}
        for sheet in fromstring(read("workbook.xml")).iterfind(".//{*}sheet"):
            link = links[next(value for key, value in sheet.items() if key.endswith("}id"))]
            if link.attrib["Type"].endswith("/worksheet"):
                xml = read(link.attrib["Target"])
                problems[sheet.attrib["name"]] = _check_sheet(source, xml, string_sizes)
        return problems


def _check_sheet(source: str, xml: bytes, string_sizes: list[int]) -> str | None:
    problem = None
    height, text_size, last_column = 0, 0, b""
    for cell in _FILLED_CELL.finditer(xml):
        column, row, kind, formula, value = cell.groups(b"")
        height = max(height, int(row or 0))
        if (len(column), column) > (len(last_column), last_column):
            last_column = column
        if kind == b"s" and value:
            text_size += string_sizes[int(value)]
        # An empty result is a real one if the formula gives text, as =IF(A1, "x", "") may.
        elif not problem and (kind == b"e" or (formula and not value and kind != b"str")):
            place = f"line {int(row)}: column {column.decode()}" if row else "a cell"
            error = f"the error {one_line(value.decode(), 20)}"
            problem = f"{place} holds {error if value else 'a formula with no saved result'}"
    width = sum(26**power * (letter - ord("@")) for power, letter in enumerate(last_column[::-1]))
    limits.check_shape(source, columns=width, rows=height)
    if text_size > limits.LARGEST_FILE:
        raise limits.too_large(f"{source}, once unpacked,", limits.LARGEST_FILE)
    return problem

"""What calamine passes over in a workbook: sizes that would exhaust memory, and error cells."""

import io
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from askew.core.errors import InputError, one_line
from askew.data import limits

_ADDRESS = re.compile(r"([A-Za-z]{1,3})(\d+)")


def checked_sheets(source: str, content: bytes) -> dict[str, str | None]:
    """Each sheet's name, with its first cell that has no value to read, if any."""
    with ZipFile(io.BytesIO(content)) as archive:
        parts = {name.lower(): name for name in archive.namelist()}
        if "xl/workbook.xml" not in parts:
            raise InputError(
                f"{source} is a zip archive but no xlsx workbook. "
                "Unpack it, or save the table as xlsx or CSV."
            )
        if sum(part.file_size for part in archive.infolist()) > limits.LARGEST_FILE:
            raise limits.too_large(f"{source}, once unpacked,", limits.LARGEST_FILE)

        def elements(part: str, tag: str) -> Iterator[Element]:
            if part.lower() in parts:
                with archive.open(parts[part.lower()]) as file:
                    for _, element in iterparse(file):
                        if element.tag.rpartition("}")[2] == tag:
                            yield element
                            element.clear()

        shared = [len("".join(text.itertext())) for text in elements("xl/sharedStrings.xml", "si")]
        targets = {
            link.get("Id"): "xl/" + link.attrib["Target"].lstrip("/").removeprefix("xl/")
            for link in elements("xl/_rels/workbook.xml.rels", "Relationship")
            if link.attrib["Type"].endswith("/worksheet")
        }
        faults = {}
        for sheet in elements("xl/workbook.xml", "sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            if link in targets:
                faults[sheet.attrib["name"]] = _fault(
                    source, elements(targets[link], "row"), shared
                )
        return faults


def _fault(source: str, rows: Iterator[Element], shared: list[int]) -> str | None:
    fault = None
    line = height = width = size = 0
    for row in rows:
        line, column = int(row.get("r", line + 1)), 0
        for cell in row:
            column += 1
            if address := _ADDRESS.fullmatch(cell.get("r", "")):
                line, column = int(address[2]), _column_number(address[1])
            if not len(cell):  # Only a format, which may be on every cell of a sheet.
                continue
            height, width = max(height, line), max(width, column)
            inside = {part.tag.rpartition("}")[2]: part.text for part in cell}
            kind, value = cell.get("t"), inside.get("v")
            if kind == "s" and value:
                size += shared[int(value)]
            elif kind == "e" and not fault:
                fault = f"line {line}: column {column} holds the error {one_line(value, 20)}"
            elif "f" in inside and not value and kind != "str" and not fault:
                fault = f"line {line}: the formula in column {column} has no saved result"
        # Calamine makes room for every cell up to the farthest, and copies each shared text.
        limits.check_shape(source, columns=width, rows=height)
        if size > limits.LARGEST_FILE:
            raise limits.too_large(f"{source}, once unpacked,", limits.LARGEST_FILE)
    return fault


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number

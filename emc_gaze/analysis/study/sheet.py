"""A CSV file as spreadsheets save it. What could be read in two ways is refused, with its row."""

import csv
import io
import re
import reprlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from emc_gaze.errors import SettingsError, StorageError

MAX_BYTES = 4 * 1024 * 1024
_DELIMITERS = ",;\t|"
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d{1,3}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]\d(?:\.\d*)?)")
_LARGEST = 1e10


@dataclass(frozen=True)
class Row:
    sheet: "Sheet"
    number: int  # as a spreadsheet shows it
    cells: dict[str, str]

    def error(self, cause: str) -> SettingsError:
        return SettingsError(f"{self.sheet.name}, row {self.number}: {cause}")

    def text(self, column: str) -> str:
        return self.cells.get(column, "")

    def value(self, column: str, example: str = "0.5") -> float:
        text = self._with_point(column)
        if not (_NUMBER.fullmatch(text) and abs(float(text)) < _LARGEST):
            given = reprlib.repr(self.text(column)) if text else "empty"
            raise self.error(f"{column} must be a number such as {example}, not {given}.")
        return float(text)

    def seconds(self, column: str) -> float:
        if clock := _CLOCK.fullmatch(self._with_point(column)):
            return round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3]), 9)
        return self.value(column, "75.5 or 01:15.5")

    def _with_point(self, column: str) -> str:
        """One file has one decimal mark. With both, one of them separates thousands."""
        text = self.text(column)
        for mark in ".," if re.fullmatch(r"[\d.,:+−-]+", text) else "":
            if mark in text:
                first_mark, first_row = self.sheet.decimal_mark = self.sheet.decimal_mark or (mark, self.number)
                if mark != first_mark:
                    raise self.error(
                        f"{column} is {reprlib.repr(text)}, but row {first_row} has {first_mark!r} as its decimal "
                        "mark. Use one mark throughout, and none for thousands."
                    )
        return text.replace(",", ".").replace("−", "-")


class Sheet:
    """The header is the first row that names two `columns`. Other columns, and empty rows, are passed over."""

    def __init__(self, path: Path, columns: Collection[str], required: Collection[str]) -> None:
        self.name, self._columns, self._required = path.name, columns, required
        self.decimal_mark: tuple[str, int] | None = None  # and the row that has it first
        try:
            with path.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise StorageError(f"Cannot read {self.name}: {error.strerror}.") from error
        if len(content) > MAX_BYTES:
            raise SettingsError(f"{self.name} is too large: a log may hold at most {MAX_BYTES >> 20} MB.")
        try:
            self._lines = io.StringIO(content.decode("utf-8-sig"), newline=None).readlines()
        except UnicodeDecodeError as error:
            row = content.count(b"\n", 0, error.start) + 1
            raise SettingsError(f"{self.name}, row {row}: this is not UTF-8 text. Save it as CSV UTF-8.") from error

    def __iter__(self) -> Iterator[Row]:
        first, delimiter, names = self._header()
        number = first
        try:
            table = csv.reader(self._lines[first:], delimiter=delimiter, skipinitialspace=True)
            for number, raw in enumerate(table, first + 1):
                cells = [cell.strip() for cell in raw]
                row = Row(self, number, dict(zip(names, cells, strict=False)))
                if any("\n" in cell and cell.count(delimiter) > len(names) for cell in cells):
                    raise row.error("a quotation mark is not closed, so the rows after it are lost.")
                if any(cells[len(names) :]):
                    raise row.error("it has more cells than the header. Is a decimal comma not in quotation marks?")
                if any(map(row.text, self._columns)) and [*map(_name, cells[: len(names)])] != names:
                    yield row
        except csv.Error as error:
            raise SettingsError(f"{self.name}, row {number + 1}: {error}.") from error

    def _header(self) -> tuple[int, str, list[str]]:
        for number, line in enumerate(self._lines, 1):
            for delimiter in _DELIMITERS:
                names = [*map(_name, line.split(delimiter))]
                known = [name for name in names if name in self._columns]
                if len(known) < 2:
                    continue
                if missing := [name for name in self._required if name not in known]:
                    raise SettingsError(f"{self.name}, row {number}: the header has no column {missing[0]}.")
                if twice := [name for name in known if known.count(name) > 1]:
                    raise SettingsError(f"{self.name}, row {number}: the header has {twice[0]} twice.")
                return number, delimiter, [*map(_name, next(csv.reader([line], delimiter=delimiter)))]
        raise SettingsError(f"{self.name} has no header row with the columns {', '.join(self._required)}.")


def _name(heading: str) -> str:
    """`Start (s)` is `start_s`."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")

"""Read a CSV table as spreadsheets save it, and refuse one that can be read in two ways."""

import csv
import io
import re
import sys
from typing import NamedTuple

from bs4 import UnicodeDammit

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 9
SEP_LINE = re.compile(r'(?i)\A"?sep=(.)"?[,;\t ]*(\r\n?|\n)')  # Excel's way to declare the delimiter


class Table(NamedTuple):
    titles: list[list[str]]
    """The rows above the header."""
    header: list[str]
    rows: list[list[str]]
    delimiter: str


def read_table(path, needed, delimiter=None, encoding=None):
    """Return the table, with each row as long as the header. `needed` are the question's columns."""
    text, assumed = read_text(path, encoding)
    if declared := SEP_LINE.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    table = choose_reading(text, needed, delimiter or DELIMITERS)
    if assumed:
        cells = (cell for row in (*table.rows, table.header, *table.titles) for cell in row)
        if sample := next((cell for cell in cells if not cell.isascii()), None):
            print(
                f"{path} is not Unicode. Assuming {assumed}, in which a cell reads {sample[:80]!r}. "
                "If that is wrong, press Ctrl-C and give --encoding, such as windows-1251.",
                file=sys.stderr,
            )
    for row in table.titles:
        print(f"Left out, as a title above the header: {row}", file=sys.stderr)
    return table._replace(rows=[row + [""] * (len(table.header) - len(row)) for row in table.rows])


def read_text(path, encoding):
    """Return the file's text, and the name of its encoding if that is only an assumption."""
    data, assumed = path.read_bytes(), None
    if encoding:
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"{path} cannot be read with --encoding {encoding}: {error}") from None
    else:
        # A byte-order mark decides, and then this order. Any bytes fit the last, which keeps the library
        # from guessing: guesses misread short texts.
        read = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
        text = None if read.original_encoding == "latin-1" else read.unicode_markup
        assumed = "Windows-1252" if read.original_encoding == "cp1252" else None
    if text is None or "\0" in text:
        raise ValueError(
            f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
            "Save it as CSV in UTF-8, or name its encoding with --encoding."
        )
    return text, assumed


def choose_reading(text, needed, delimiters):
    """Return the table under the one delimiter that fits it best."""
    ranks = {each: rank_delimiter(text, each, needed) for each in delimiters}
    tables, errors = [], []
    for delimiter in (each for each in delimiters if ranks[each] == max(ranks.values())):
        try:
            table = split_table(text, delimiter, needed)
        except (csv.Error, ValueError) as error:
            errors.append(error)
        else:
            # A table of one column reads the same under every delimiter that it lacks.
            if not any((table.header, table.rows) == (other.header, other.rows) for other in tables):
                tables.append(table)
    if not tables:
        raise errors[0]
    if len(tables) > 1:
        readings = " or ".join(f"{each.header} with --delimiter {each.delimiter!r}" for each in tables)
        raise ValueError(f"The header can be read as {readings}. Give the right one.")
    return tables[0]


def rank_delimiter(text, delimiter, needed):
    """Rank by whether the header has the needed columns, and then by how many rows the delimiter splits.

    A delimiter that splits only a few rows is more likely a part of their text, so those count against it.
    """
    rows = split_rows(text, delimiter)
    split = sum(len(row) > 1 for row in rows)
    has_header = any(has_columns(row, needed) for row in rows[: MAX_TITLE_ROWS + 1])
    return has_header, split if split * 2 > len(rows) else -split


def split_rows(text, delimiter, strict=False):
    """Return the rows that hold something, without the spaces around their cells."""
    rows = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    return [cells for row in rows if any(cells := [cell.strip() for cell in row])]


def split_table(text, delimiter, needed):
    rows = [drop_empty_end(row) for row in split_rows(text, delimiter, strict=True)]
    if not rows:
        raise ValueError("The table is empty.")
    start = next((n for n, row in enumerate(rows[: MAX_TITLE_ROWS + 1]) if is_header(row, needed)), 0)
    table = Table(rows[:start], rows[start], rows[start + 1 :], delimiter)
    for row in table.rows:
        if len(row) > len(table.header):
            raise ValueError(
                f"The row {row} has more cells than the header {table.header}. "
                f"Quote each cell that holds a {delimiter!r}, or give another --delimiter."
            )
    return table


def is_header(row, needed):
    """The header has the columns that the question needs. Failing that, a title has a single cell."""
    return has_columns(row, needed) if needed else len(row) > 1


def has_columns(row, needed):
    return set(needed) <= set(map(column_key, row))


def column_key(name):
    return one_line(name).casefold()


def one_line(text):
    return " ".join(text.split())


def drop_empty_end(row):
    return row[: max(n for n, cell in enumerate(row) if cell) + 1]

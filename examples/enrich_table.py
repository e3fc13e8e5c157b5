r"""Add columns to a CSV table: one search for each row, and each value with its URL and verdict.

    python examples/enrich_table.py companies.csv --ask "Who founded {name}, and when?" \
        --column founder --column "founded:int=The year of founding"

Ctrl-C or the cap stops it with every finished row written, and the same command carries on from there.
Without arguments it fills a small sample. It needs the `pages` extra and `tqdm`.
"""

import argparse
import csv
import io
import json
import re
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from datetime import date
from pathlib import Path

import openai
from bs4 import UnicodeDammit
from pydantic import Field, create_model
from service import use_key_or_emulator
from tqdm import tqdm

from shannon_search import ExtractionError, NoSourcesError, ShannonClient
from shannon_search.evidence import PageReader, Verifier

TYPES = {"str": str, "int": int, "float": float, "bool": bool, "date": date}
BEST_FIRST = ["supported", "unchecked", "not_found"]
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
MONTH = 30 * 24 * 3600
SAMPLE = [
    str(Path(__file__).with_name("landmarks.csv")),
    *("--ask", "When did the {landmark} open?"),
    *("--column", "opened:int=The year of opening"),
    *("--column", "main_span:int=In metres"),
]


def read_table(path, needed):
    """Return the header, the rows and the delimiter of a CSV file as a spreadsheet saves it."""
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise ValueError(f"{path} is not text. Save it as CSV in UTF-8.")
    text = re.sub(r"\Asep=.\s", "", text)
    delimiter = max(",;\t|", key=lambda each: evenness(rows_in(text, each)))
    rows = [without_empty_end(row) for row in rows_in(text, delimiter, strict=True)]
    if not rows:
        raise ValueError(f"{path} is empty.")
    start = next((n for n, row in enumerate(rows[:10]) if is_header(row, needed)), 0)
    for row in rows[:start]:
        print(f"Left out, as a title above the header: {row}", file=sys.stderr)
    header, *rows = rows[start:]
    for row in rows:
        if len(row) > len(header):
            raise ValueError(f"The row {row} has more cells than the header {header}.")
    return header, [row + [""] * (len(header) - len(row)) for row in rows], delimiter


def rows_in(text, delimiter, strict=False):
    """Return the rows that hold something."""
    rows = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    return [cells for row in rows if any(cells := [cell.strip() for cell in row])]


def evenness(rows):
    """Count the rows of the commonest width. A delimiter that splits only a few rows counts against it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values()) if widths.total() * 2 > len(rows) else -widths.total()


def is_header(row, needed):
    """The header has the columns that the question needs. Failing that, a title has a single cell."""
    return set(needed) <= set(map(column_key, row)) if needed else len(row) > 1


def column_key(name):
    return one_line(name).casefold()


def one_line(text):
    return " ".join(text.split())


def without_empty_end(row):
    return row[: max(n for n, cell in enumerate(row) if cell) + 1]


def write_table(path, rows, delimiter):
    """Replace the file in one step. The byte-order mark tells Excel that it is UTF-8."""
    draft = path.with_name(f"{path.name}.new")
    with draft.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    draft.replace(path)


def as_text(cell):
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_it_was(cell):
    """Like `as_text`, but a negative number of the user's own stays a number."""
    return cell if re.fullmatch(r"-\d[\d.,]*", cell) else as_text(cell)


def schema_for(columns):
    """Return a model with a field for each `NAME[:TYPE][=DESCRIPTION]`. Any value may be unknown."""
    fields = {}
    for column in columns:
        head, _, description = column.partition("=")
        name, _, kind = (part.strip() for part in head.partition(":"))
        if not name[:1].isalnum() or name in fields or (kind or "str") not in TYPES:
            raise ValueError(
                f"--column {column!r} needs a name of its own, and a type of {', '.join(TYPES)}."
            )
        fields[name] = (TYPES[kind or "str"] | None, Field(description=description.strip() or None))
    return create_model("Row", **fields)


def columns_in(template):
    return [column_key(name) for name in PLACEHOLDER.findall(template or "")]


def questions_for(header, rows, template, new_columns):
    """Return each row's question, or None for a row that lacks a cell which the template needs."""
    if template is None:
        return [one_line(f"{', '.join(filter(None, row))}: {', '.join(new_columns)}?") for row in rows]
    names, needed = [column_key(name) for name in header], columns_in(template)
    if not needed or any(names.count(name) != 1 for name in needed):
        raise ValueError(f"--ask must name columns in braces, each of which is once in the header {header}.")
    questions, parts = [], PLACEHOLDER.split(template)
    for row in rows:
        parts[1::2] = cells = [row[names.index(name)] for name in needed]
        questions.append(one_line("".join(parts)) if all(cells) else None)
    return questions


def cells_for(result):
    """Return each value, followed by the URL and the verdict of its best citation, and then any problem."""
    cells = []
    for name, value in result.data.model_dump(mode="json").items():
        citations = [each for each in result.citations if each.field == name.replace(".", r"\.")]
        if best := min(citations, key=lambda each: BEST_FIRST.index(each.verdict), default=None):
            cells += str(value), best.url, best.verdict
        else:
            cells += ("", "", "") if value is None else (str(value), "", "uncited")
    return [*cells, "" if any(cells) else "the sources give none of the values"]


class Journal:
    """The new cells of the finished rows, by question. Each is on disk from the moment it is finished."""

    def __init__(self, path, job):
        self.path, self.job, self.lock = path, job, threading.Lock()
        self.cells = {}
        for line in path.read_text().splitlines() if path.exists() else ():
            with suppress(json.JSONDecodeError):  # half a line, left by a crash
                if (entry := json.loads(line))["job"] == job:
                    self.cells[entry["question"]] = entry["cells"]

    def add(self, question, cells):
        with self.lock, self.path.open("a") as file:
            file.write("\n" + json.dumps({"job": self.job, "question": question, "cells": cells}))
            self.cells[question] = cells


def in_parallel(fill, questions, workers):
    """Call `fill` for each question. However it ends, the calls under way are finished first."""
    pool = ThreadPoolExecutor(workers)
    try:
        calls = [pool.submit(fill, question) for question in questions]
        for call in tqdm(as_completed(calls), total=len(calls), unit="row"):
            call.result()
    except KeyboardInterrupt:
        print("Finishing the rows under way, whose searches are spent.", file=sys.stderr)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def enrich(options, emulated):
    header, rows, delimiter = read_table(options.table, columns_in(options.ask))
    schema = schema_for(options.column)
    questions = questions_for(header, rows, options.ask, schema.model_fields)
    added = [f"{name}{part}" for name in schema.model_fields for part in ("", "_url", "_verdict")]
    if taken := set(header) & {*added, "problem"}:
        raise ValueError(f"The table already has the columns {sorted(taken)}.")

    progress = Path(f"{options.output}.progress").resolve()
    progress.mkdir(exist_ok=True)
    journal = Journal(progress / "rows.jsonl", {"columns": options.column, "emulated": emulated})
    client = ShannonClient(
        store_url=f"sqlite:///{progress / 'searches.db'}",
        cache_ttl=MONTH,  # for a row that was stopped between its search and its verdicts
        max_searches_per_day=options.max_searches,
        on_no_sources="raise",  # rather than fill a row from memory
    )
    # The emulator's pages are on loopback, which a reader refuses by default.
    verifier = Verifier(reader=PageReader(allow_private=emulated or options.allow_private))
    blank = [""] * len(added)
    unfinished = {None: "a cell that the question needs is empty"}

    def fill(question):
        try:
            journal.add(question, cells_for(verifier.verify(client.extract(question, schema))))
        except ExtractionError as error:  # it has cost a search, so it is not asked again
            journal.add(question, [*blank, str(error)])
        except NoSourcesError:
            unfinished[question] = "no sources: nothing was found, or the day's allowance is spent"
        except openai.BadRequestError as error:
            unfinished[question] = str(error)

    try:
        to_do = [each for each in dict.fromkeys(questions) if each and each not in journal.cells]
        in_parallel(fill, to_do, options.workers)
    finally:
        table = [[*map(as_text, [*header, *added, "problem"])]]
        for row, question in zip(rows, questions, strict=True):
            new = journal.cells.get(question) or [*blank, unfinished.get(question, "not done yet")]
            table.append([*map(as_it_was, row), *map(as_text, new)])
        write_table(options.output, table, delimiter)
        print(f"{sum(not row[-1] for row in table)} of {len(rows)} rows filled: {options.output}")


def main(arguments):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("table", type=Path, help="a CSV file with a header")
    add(
        "-o",
        "--output",
        type=Path,
        help="default: TABLE-enriched.csv; progress is kept in a folder beside it",
    )
    add(
        "--column",
        action="append",
        required=True,
        metavar="NAME[:TYPE][=DESCRIPTION]",
        help=f"a column to add; the types are {', '.join(TYPES)}",
    )
    add("--ask", help="the question, with {column} for a cell; default: all cells and the new columns' names")
    add("--max-searches", type=int, help="the most searches a day for this output")
    add("--workers", type=int, default=4, help="rows at a time; default: 4")
    add("--allow-private", action="store_true", help="check pages on private addresses too")
    options = parser.parse_args(arguments)
    if options.workers < 1:
        parser.error("--workers must be at least 1")
    options.output = options.output or options.table.with_name(f"{options.table.stem}-enriched.csv")
    if options.output.resolve() == options.table.resolve():
        parser.error("the output must not replace the table")
    try:
        enrich(options, emulated=use_key_or_emulator() is not None)
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
        sys.exit(130)
    except openai.OpenAIError as error:
        sys.exit(f"Stopped: {error}\nRun the same command to carry on.")
    except csv.Error as error:
        sys.exit(f"Error: {options.table} is not valid CSV ({error}). Look for a stray quotation mark.")
    except (OSError, ValueError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    if sys.argv[1:]:
        main(sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as folder:
            main([*SAMPLE, "--output", f"{folder}/landmarks.csv"])
            print(Path(folder, "landmarks.csv").read_text("utf-8-sig"))

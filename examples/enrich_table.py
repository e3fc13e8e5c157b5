r"""Add columns to a CSV table: one search for each row, and each value with its URL and verdict.

    python examples/enrich_table.py companies.csv --ask "Who founded {name}, and when?" \
        --column founder --column "founded:int=The year of founding"

Ctrl-C or the cap stops it with every finished row written, and the same command carries on from there.
The table may have commas, semicolons, tabs or `|`. Empty rows, and a title above the header, are left out.
A row whose search fails gets the reason in `problem`. That ends the run with an error only after
--max-failures such rows with no success between them, or if no search has worked at all.
Without arguments it fills a small sample. It needs the `pages` extra, `tqdm` and the folder `enrichment`.
"""

import argparse
import csv
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import date
from pathlib import Path

import openai
from enrichment.filling import Filler, TooManyFailuresError
from enrichment.journal import Journal
from enrichment.reading import column_key, one_line, read_table
from enrichment.writing import Output
from pydantic import Field, create_model
from service import use_key_or_emulator
from tqdm import tqdm

from shannon_search import ShannonClient
from shannon_search.evidence import PageReader, Verifier

TYPES = {"str": str, "int": int, "float": float, "bool": bool, "date": date}
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
MONTH = 30 * 24 * 3600
SAMPLE = [
    str(Path(__file__).with_name("landmarks.csv")),
    *("--ask", "When did the {landmark} open?"),
    *("--column", "opened:int=The year of opening"),
    *("--column", "main_span:int=In metres"),
]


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


def fill_template(template, flag, table):
    """Return the template filled from each row, or None for a row that lacks a cell which it needs."""
    names, needed = [column_key(name) for name in table.header], columns_in(template)
    if not needed or any(names.count(name) != 1 for name in needed):
        raise ValueError(
            f"{flag} must name columns in braces, each of which is once in the header {table.header}."
        )
    texts, parts = [], PLACEHOLDER.split(template)
    for row in table.rows:
        parts[1::2] = cells = [row[names.index(name)] for name in needed]
        texts.append(one_line("".join(parts)) if all(cells) else None)
    return texts


def questions_for(table, template, new_columns):
    if template is not None:
        return fill_template(template, "--ask", table)
    return [one_line(f"{', '.join(filter(None, row))}: {', '.join(new_columns)}?") for row in table.rows]


def subjects_for(table, template, needed):
    """Return what each row is about. By default that is the question's column that best tells rows apart."""
    if template is not None:
        return fill_template(template, "--subject", table)
    columns = [n for n, name in enumerate(table.header) if not needed or column_key(name) in needed]
    # Numbers are left out, since a page would not call a thing by its row number.
    best = max(columns, key=lambda n: len({row[n] for row in table.rows if any(map(str.isalpha, row[n]))}))
    print(
        f"A value must be said of the row's {table.header[best]!r}; --subject changes that.", file=sys.stderr
    )
    return [one_line(row[best] or " ".join(row)) for row in table.rows]


def in_parallel(fill, tasks, workers):
    """Call `fill` for each question and subject. However it ends, the calls under way are finished first."""
    pool = ThreadPoolExecutor(workers)
    try:
        calls = [pool.submit(fill, *task) for task in tasks]
        for call in tqdm(as_completed(calls), total=len(calls), unit="row"):
            call.result()
    except KeyboardInterrupt:
        print("Finishing the rows under way, whose searches are spent.", file=sys.stderr)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def enrich(options, emulated):
    needed = columns_in(options.ask)
    table = read_table(options.table, needed, options.delimiter, options.encoding)
    schema = schema_for(options.column)
    questions = questions_for(table, options.ask, schema.model_fields)
    added = [f"{name}{part}" for name in schema.model_fields for part in ("", "_url", "_verdict")]
    if taken := set(table.header) & {*added, "problem"}:
        raise ValueError(f"The table already has the columns {sorted(taken)}.")
    tasks = list(zip(questions, subjects_for(table, options.subject, needed), strict=True))

    progress = Path(f"{options.output}.progress").resolve()
    output = Output(options.output, progress / "outputs.sha256")
    output.check_unedited()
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
    filler = Filler(client, verifier, schema, journal, options.max_failures)

    def new_cells(question, subject):
        if not (question and subject):
            return [*filler.blank, "a cell that the question or the subject needs is empty"]
        if cells := journal.find(question, subject):
            return cells
        return [*filler.blank, journal.problems.get(question, "not done yet")]

    # Rows that failed before go last, so that they never keep a rerun from the others.
    to_do = [task for task in dict.fromkeys(tasks) if all(task) and not journal.find(*task)]
    to_do.sort(key=lambda task: journal.failures[task[0]])
    try:
        in_parallel(filler.fill, to_do, options.workers)
    finally:
        rows = [[*row, *new_cells(*task)] for row, task in zip(table.rows, tasks, strict=True)]
        output.write([[*table.header, *added, "problem"], *rows], table.delimiter)
        print(f"{sum(not row[-1] for row in rows)} of {len(rows)} rows filled: {options.output}")
    filler.check_failures()
    if failed := sum(task[0] in journal.problems and not journal.find(*task) for task in to_do):
        print(f"Failed searches: {failed}. See `problem`; the same command tries again.", file=sys.stderr)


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
    add("--subject", help="what a row is about, with {column} for a cell; default: a column of the question")
    add("--delimiter", help="the sign between cells, or `tab`; default: a `sep=` line, or the one that fits")
    add("--encoding", help="such as windows-1251; default: UTF-8, UTF-16 or else Windows-1252")
    add("--max-failures", type=int, default=5, help="stop after so many failed searches in a row; default: 5")
    add("--max-searches", type=int, help="the most searches a day for this output")
    add("--workers", type=int, default=4, help="rows at a time; default: 4")
    add("--allow-private", action="store_true", help="check pages on private addresses too")
    options = parser.parse_args(arguments)
    if options.workers < 1 or options.max_failures < 1:
        parser.error("--workers and --max-failures must be at least 1")
    if options.delimiter in ("tab", r"\t"):
        options.delimiter = "\t"
    if options.delimiter is not None and not re.fullmatch(r'[^\w"\r\n]', options.delimiter):
        parser.error("--delimiter must be one sign, such as ';', or `tab`")
    options.output = options.output or options.table.with_name(f"{options.table.stem}-enriched.csv")
    if options.output.resolve() == options.table.resolve():
        parser.error("the output must not replace the table")
    try:
        enrich(options, emulated=use_key_or_emulator() is not None)
    except KeyboardInterrupt:
        print("Stopped. Run the same command to carry on.", file=sys.stderr)
        sys.exit(130)
    except (openai.OpenAIError, TooManyFailuresError) as error:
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
            with Path(folder, "landmarks.csv").open(encoding="utf-8-sig", newline="") as filled:
                print(*map(",".join, csv.reader(filled)), sep="\n")

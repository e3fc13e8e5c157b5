"""The example that fills a table, run as its users run it."""

import csv
import io
import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from shannon_search.testing import RawReply
from tests.core.extraction.companies import recorded

EXAMPLE = Path(__file__).parents[2] / "examples/enrich_table.py"
ASK = "--ask", "When did the {landmark} open?", "--column", "opened:int=The year of opening"
BRIDGES = "landmark\n25 de Abril Bridge\nVasco da Gama Bridge\nLisbon bridge\n"


class Table:
    def __init__(self, folder):
        self.path, self.output = folder / "table.csv", folder / "table-enriched.csv"
        self.path.write_text(BRIDGES)

    def start(self, *arguments):
        command = [sys.executable, EXAMPLE, self.path, "--allow-private", *arguments]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def enrich(self, *arguments, status=0):
        with self.start(*arguments) as process:
            _, errors = process.communicate()
        assert (process.returncode, "Traceback" in errors) == (status, False), errors
        return errors

    def column(self, name, delimiter=","):
        text = io.StringIO(self.output.read_bytes().decode("utf-8-sig"), newline="")
        return [row[name] for row in csv.DictReader(text, delimiter=delimiter)]


@pytest.fixture
def table(emulator, tmp_path):
    return Table(tmp_path)


@pytest.fixture
def found(emulator):
    """Gives a reply whose one source is a page of the emulator."""
    sources = [{"url": emulator.base_url.replace("/v1", "/pages/lisbon-bridge.md")}]
    return lambda data, notes=None: recorded(data, notes, sources=sources)


def asked(emulator):
    return [request.body["messages"][-1]["content"] for request in emulator.requests]


def test_each_value_comes_with_its_url_and_verdict_and_a_rerun_asks_nothing(emulator, table):
    assert "3/3" in table.enrich(*ASK)
    assert table.column("opened") == ["1966", "1998", "1966"]
    assert table.column("opened_url")[0].endswith("/pages/lisbon-bridge.md")
    assert table.column("opened_verdict") == ["supported", "supported", "unchecked"]  # no page has that name
    first = table.output.read_bytes()
    table.enrich(*ASK)
    assert (table.output.read_bytes(), len(emulator.requests)) == (first, 3)


def test_the_cap_loses_no_row_and_a_rerun_does_the_rest(emulator, table):
    assert "carry on" in table.enrich(*ASK, "--max-searches", "2", status=1)
    assert sorted(table.column("problem")) == ["", "", "not done yet"]
    table.enrich(*ASK, "--max-searches", "3")
    assert (table.column("opened"), len(emulator.requests)) == (["1966", "1998", "1966"], 3)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_finishes_the_row_under_way_and_a_rerun_does_the_rest(emulator, table):
    searching, pressed = threading.Event(), threading.Event()

    def hold_the_second(request):
        if len(emulator.requests) == 2:
            searching.set()
            pressed.wait(60)

    emulator.responder = hold_the_second
    with table.start(*ASK, "--workers", "1") as process:
        assert searching.wait(60)
        process.send_signal(signal.SIGINT)
        assert any("Finishing" in line for line in process.stderr)
        pressed.set()
        process.communicate()
    assert (process.returncode, table.column("opened")) == (130, ["1966", "1998", ""])
    table.enrich(*ASK)
    assert (table.column("opened"), len(emulator.requests)) == (["1966", "1998", "1966"], 3)


def test_a_row_that_a_crash_cut_short_is_done_again_without_a_search(emulator, table):
    table.enrich(*ASK)
    journal = Path(f"{table.output}.progress", "rows.jsonl")
    text = journal.read_text()
    journal.write_text(text[: text.rindex("}, ") + 1])
    table.enrich(*ASK)
    assert (table.column("opened"), len(emulator.requests)) == (["1966", "1998", "1966"], 3)


def test_a_bad_row_says_why_and_is_asked_again_only_if_it_cost_no_search(emulator, table, found):
    table.path.write_text("landmark,id\nA,1\nB,2\nC,3\nD,4\n,5\nA,6\nE,7\n")
    emulator.script(
        found({"opened": "long ago"}),
        recorded({"opened": 1900}, sources=()),
        RawReply({"error": "too long"}, status=400),
        found({"opened": 1901}),
        found({"opened": 1902}, {"opened": [1]}),
    )
    table.enrich(*ASK, "--workers", "1")
    causes = ["opened: ", "no sources", "too long", "", "is empty", "opened: ", ""]
    assert all(cause in problem for cause, problem in zip(causes, table.column("problem"), strict=True))
    assert table.column("opened") == ["", "", "", "1901", "", "", "1902"]
    assert table.column("opened_verdict")[3::3] == ["uncited", "not_found"]
    table.enrich(*ASK, "--workers", "1")
    assert asked(emulator)[5:] == ["When did the B open?", "When did the C open?"]


def test_no_cell_becomes_a_formula(emulator, table, found):
    table.path.write_text("name,longitude\n=1+1,-9.18\n")
    values = {"a": "=SUM(A1)", "b": "+351 21", "c": "-2+3", "d": "@home", "e": "\t=1"}
    emulator.script(found(values))
    table.enrich(*(f"--column={name}" for name in values))
    assert [table.column(name)[0] for name in values] == [f"'{value}" for value in values.values()]
    assert table.column("name") + table.column("longitude") == ["'=1+1", "-9.18"]


SAVED = {
    "Windows-1252": ("Landmark ;note\r\nCafé Müller;\r\n;\r\nAcme, Inc.;\r\n".encode("cp1252"), ";"),
    "UTF-16": ("Landmark\tnote\r\nCafé\xa0Müller\ta\r\nAcme, Inc.\tb\r\n".encode("utf-16"), "\t"),
    "titled": ('Report,2024\n\nLandmark,,\n"Café\nMüller",,\n"Acme, Inc.",,\n'.encode("utf-8-sig"), ","),
    "one column": ("Landmark\nCafé Müller\nAcme, Inc.\n".encode(), ";"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_is_read_as_spreadsheets_save_it(emulator, table, form):
    content, delimiter = SAVED[form]
    table.path.write_bytes(content)
    table.enrich(*ASK)
    assert sorted(asked(emulator)) == ["When did the Acme, Inc. open?", "When did the Café Müller open?"]
    assert table.column("Landmark", delimiter)[1] == "Acme, Inc."


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name\nA\n", "--ask must name columns"),
        ("landmark,opened\nA,\n", "already has the columns"),
        ("landmark,id\nA,1\nB,2,3\n", "more cells than the header"),
        ("\n", "is empty"),
        ("a,landmark,b;landmark;c\n1,A,2;B;3\n", "--delimiter ';'"),
        ('landmark,id\n"A,1\nB,2\n', "stray quotation mark"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_before_any_search(emulator, table, content, cause):
    table.path.write_text(content)
    assert cause in table.enrich(*ASK, status=1)
    assert (emulator.requests, table.output.exists()) == ([], False)


def test_without_a_question_the_cells_and_the_new_columns_are_asked_for(emulator, table):
    table.path.write_text("Bridges\n,landmark\n0,Vasco da Gama Bridge\n")
    table.enrich("--column", "opened:int")
    assert asked(emulator) == ["0, Vasco da Gama Bridge: opened?"]
    assert table.column("landmark") == ["Vasco da Gama Bridge"]


SPAN = "--column", "main_span:int=In metres"
LISBON = {"opened": 1966, "main_span": 1013}, {"opened": [1], "main_span": [1]}


@pytest.mark.parametrize("ask", [(), ("--ask", "In {country}, when did the {landmark} open?")])
def test_a_value_from_a_page_about_another_row_is_not_supported(emulator, table, found, ask):
    table.path.write_text(
        "id,country,landmark\n1,Portugal,25 de Abril Bridge\n2,Portugal,Golden Gate Bridge\n"
    )
    emulator.responder = lambda request: found(*LISBON)
    assert "the row's 'landmark'" in table.enrich(*ask, *ASK[2:], *SPAN)
    assert table.column("opened_verdict") == table.column("main_span_verdict") == ["supported", "unchecked"]


def test_another_subject_gives_new_verdicts_without_a_search(emulator, table, found):
    table.path.write_text("landmark,official\nLisbon bridge,25 de Abril Bridge\n")
    emulator.script(found(*LISBON))
    table.enrich(*ASK, *SPAN)
    assert table.column("opened_verdict") == ["unchecked"]
    table.enrich(*ASK, *SPAN, "--subject", "{official}")
    assert table.column("opened_verdict") + table.column("main_span_verdict") == ["supported"] * 2
    assert len(emulator.requests) == 1


def test_the_work_of_release_0_1_is_kept_and_checked_for_its_subject_without_a_search(emulator, table):
    table.path.write_text("landmark\nGolden Gate Bridge\n")
    url = emulator.base_url.replace("/v1", "/pages/lisbon-bridge.md")
    entry = {
        "job": {"columns": [ASK[3]], "emulated": False},
        "question": "When did the Golden Gate Bridge open?",
        "cells": ["1966", url, "supported", ""],
    }
    Path(f"{table.output}.progress").mkdir()
    Path(f"{table.output}.progress", "rows.jsonl").write_text("\n" + json.dumps(entry))
    old = f"landmark,opened,opened_url,opened_verdict,problem\nGolden Gate Bridge,1966,{url},supported,\n"
    table.output.write_text(old)
    assert "Rename or delete it" in table.enrich(*ASK, status=1)
    assert table.output.read_text() == old
    table.output.unlink()
    table.enrich(*ASK)
    assert [table.column(f"opened{part}")[0] for part in ("", "_url", "_verdict")] == [
        "1966",
        url,
        "unchecked",
    ]
    assert emulator.requests == []


@pytest.mark.parametrize(("rows", "workers", "most"), [(200, 1, 5), (200, 4, 8), (3, 4, 3)])
def test_a_spent_allowance_stops_the_run_with_an_error(emulator, table, rows, workers, most):
    table.path.write_text("landmark\n" + "".join(f"Lisbon bridge {n}\n" for n in range(rows)))
    emulator.daily_searches = 0
    assert "allowance is spent" in table.enrich(*ASK, f"--workers={workers}", status=1)
    assert min(rows, 5) <= len(emulator.requests) <= most
    assert table.column("problem").count("not done yet") == rows - len(emulator.requests)


@pytest.mark.parametrize("failure", [RawReply({"error": "crashed"}, status=500), RawReply(b"crashed")])
def test_a_row_that_always_fails_is_noted_and_the_others_are_filled(emulator, table, failure):
    emulator.responder = lambda request: failure if "Abril" in str(request.body["messages"]) else None
    for _ in range(2):
        assert "Failed searches: 1." in table.enrich(*ASK, "--workers=1")
        assert table.column("opened") == ["", "1998", "1966"]
        assert "crashed" in table.column("problem")[0]
    assert len(emulator.requests) == 4


def test_rows_that_stopped_a_run_go_last_in_the_next(emulator, table):
    crash = RawReply({"error": "crashed"}, status=500)
    emulator.responder = lambda request: None if "Lisbon" in str(request.body["messages"]) else crash
    assert "crashed" in table.enrich(*ASK, "--workers=1", "--max-failures=2", status=1)
    assert table.column("problem")[2] == "not done yet"
    for _ in range(2):
        assert "Failed searches: 2." in table.enrich(*ASK, "--workers=1", "--max-failures=2")
        assert table.column("opened") == ["", "", "1966"]


def test_an_error_of_the_account_stops_at_once(emulator, table):
    emulator.script(RawReply({"error": "no credit"}, status=402))
    assert "no credit" in table.enrich(*ASK, "--workers=1", status=1)
    assert len(emulator.requests) == 1


@pytest.mark.parametrize(
    ("content", "options", "delimiter", "column", "cell"),
    [
        ("name;rev, EUR\nA;1,5\n", ["--ask={name}?"], ";", "rev, EUR", "1,5"),
        ("name;rev, EUR\nA;1,5\n", ["--delimiter=;"], ";", "rev, EUR", "1,5"),
        ("sep=;\r\nname;rev, EUR\r\nA;1,5\r\n", [], ";", "rev, EUR", "1,5"),
        ('"sep=;"\nname;rev, EUR\nA;1,5\n', [], ";", "rev, EUR", "1,5"),
        ("name;rev\nA;1,5\n", [], ";", "rev", "1,5"),
        ("City, State\tid\nAustin, TX\t1\n", ["--ask={City, State}?"], "\t", "City, State", "Austin, TX"),
        ("City, State\tid\nAustin, TX\t1\n", ["--delimiter=tab"], "\t", "City, State", "Austin, TX"),
        ("City, State\nAustin, TX\n", ["--ask={City, State}?"], ";", "City, State", "Austin, TX"),
    ],
)
def test_a_comma_in_a_cell_is_no_delimiter(emulator, table, found, content, options, delimiter, column, cell):
    table.path.write_bytes(content.encode())
    emulator.script(found({"x": None}))
    table.enrich("--column=x", *options)
    assert table.column(column, delimiter) == [cell]


def test_two_readings_that_fit_are_shown_before_any_search(emulator, table):
    table.path.write_text("name;rev, EUR\nA;1,5\n")
    assert "['name', 'rev, EUR'] with --delimiter ';'" in table.enrich("--column=x", status=1)
    assert emulator.requests == []


def test_an_assumed_encoding_is_shown_with_a_cell_and_can_be_corrected(emulator, table, found):
    table.path.write_bytes("landmark\nГазпром\n".encode("cp1251"))
    emulator.responder = lambda request: found({"opened": None})
    assert "Assuming Windows-1252, in which a cell reads 'Ãàçïðîì'" in table.enrich(*ASK)
    assert "Assuming" not in table.enrich(*ASK, "--encoding=windows-1251")
    assert (asked(emulator)[-1], table.column("landmark")) == ("When did the Газпром open?", ["Газпром"])


@pytest.mark.parametrize("options", [[], ["--encoding=utf-8"], ["--encoding=klingon"]])
def test_bytes_that_do_not_fit_the_encoding_are_refused(emulator, table, options):
    table.path.write_bytes("landmark\n東京タワー\n".encode("shift-jis"))
    assert "--encoding" in table.enrich(*ASK, *options, status=1)
    assert emulator.requests == []


def test_numbers_are_written_as_they_are_and_text_is_quoted(emulator, table, found):
    table.path.write_text('name,id,place\nSydney,007,"151.2,-33.87"\n')
    emulator.script(found({"latitude": -33.87, "depth": -5, "motto": 'Say "hi"'}))
    table.enrich("--column=latitude:float", "--column=depth:int", "--column=motto")
    assert table.output.read_text("utf-8-sig").splitlines()[1] == (
        '"Sydney",007,"151.2,-33.87",-33.87,,"uncited",-5,,"uncited","Say ""hi""",,"uncited",'
    )


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_becomes_a_formula_under_the_delimiter_of_another_region(emulator, table, found, delimiter):
    table.path.write_text(f"name{delimiter}id\nA{delimiter}1\n")
    values = {
        "a": "Anna;=1+1;",
        "b": "Anna,@SUM(1),",
        "c": "Anna\n=1+1",
        "d": 'Anna;"=1+1',
        "e": "A;-1+2,-1+2",
    }
    emulator.script(found(values))
    table.enrich(*(f"--column={name}" for name in values))
    assert table.column("a", delimiter) == ["Anna;=1+1;" if delimiter == ";" else "Anna;'=1+1;"]
    for other in ",;":
        rows = csv.reader(io.StringIO(table.output.read_text("utf-8-sig")), delimiter=other)
        assert [cell for row in rows for cell in row if cell.startswith(tuple("=+-@"))] == []


def test_a_url_that_could_start_a_formula_stays_a_url(emulator, table, found):
    table.path.write_text("name;id\nA;1\n")
    emulator.script(found({"map": "https://maps.example/@37.8,-122.4z"}))
    table.enrich("--column=map")
    assert table.column("map", ";") == ["https://maps.example/@37.8%2C-122.4z"]


def test_an_edited_output_is_not_overwritten(emulator, table):
    table.enrich(*ASK, "--max-searches=1", "--workers=1", status=1)
    edited = table.output.read_bytes().replace(b"1966", b"1967")
    table.output.write_bytes(edited)
    assert "was edited" in table.enrich(*ASK, status=1)
    assert (table.output.read_bytes(), len(emulator.requests)) == (edited, 1)
    table.output.rename(table.output.with_name("mine.csv"))
    table.enrich(*ASK)
    assert (table.column("opened"), len(emulator.requests)) == (["1966", "1998", "1966"], 3)


def test_an_output_that_is_edited_during_the_run_is_not_overwritten(emulator, table):
    def edit(request):
        table.output.write_text("mine")

    emulator.responder = edit
    assert "not overwritten" in table.enrich(*ASK, "--workers=1", status=1)
    assert table.output.read_text() == "mine"

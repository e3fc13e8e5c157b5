"""The example that fills a table, run as its users run it."""

import csv
import io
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
    assert table.column("opened_verdict") == ["supported"] * 3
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

"""One row's search and verdicts, and when to give up on the rest."""

import threading

import openai

from enrichment.reading import one_line
from shannon_search import (
    Extraction,
    ExtractionError,
    FieldCitation,
    IncompleteReplyError,
    MalformedReplyError,
    NoSourcesError,
)

BEST_FIRST = ["supported", "unchecked", "not_found"]
# One row can cause these. Any other error, such as a wrong key or the cap, would hit every row.
ROW_ERRORS = (
    openai.BadRequestError,
    openai.UnprocessableEntityError,
    openai.InternalServerError,
    openai.APITimeoutError,
    IncompleteReplyError,
    MalformedReplyError,
)
NO_SOURCES = "no sources: nothing was found, or the day's allowance is spent"


class TooManyFailuresError(Exception):
    """Rows keep failing, so the cause is unlikely to be in the rows."""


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


def extraction_from(cells, schema):
    """The reverse of `cells_for`, without the verdicts."""
    data, citations = {}, []
    for (name, field), value, url in zip(schema.model_fields.items(), cells[:-1:3], cells[1::3], strict=True):
        data[name] = value or None
        if url:
            path = name.replace(".", r"\.")
            citations.append(
                FieldCitation(
                    field=path, description=field.description, number=1, url=url, title="", claim=""
                )
            )
    return Extraction(data=schema.model_validate(data), citations=citations)


class Filler:
    """Fills rows into a journal, from any number of threads, until too many fail one after the other."""

    def __init__(self, client, verifier, schema, journal, max_failures):
        self.client, self.verifier, self.schema, self.journal = client, verifier, schema, journal
        self.blank = [""] * 3 * len(schema.model_fields)
        self.max_failures, self.failures, self.lock = max_failures, 0, threading.Lock()
        self.last_problem, self.is_stopped = None, False

    def fill(self, question, subject):
        if self.is_stopped:
            return
        if earlier := self.journal.cells.get(question):
            # The values are paid for, but were checked for another subject or for none.
            cells = [*earlier.values()][-1]
            if any(cells[:-1]):
                cells = self.verify(extraction_from(cells, self.schema), subject)
        elif not (cells := self.search(question, subject)):
            return
        self.journal.add(question, subject, cells)

    def search(self, question, subject):
        """Return the row's new cells, or None if a rerun should ask again."""
        try:
            result = self.client.extract(question, self.schema)
        except ExtractionError as error:  # it has cost a search, so it is not asked again
            self.note_outcome(question, None)
            return [*self.blank, str(error)]
        except NoSourcesError:
            self.note_outcome(question, NO_SOURCES)
        except ROW_ERRORS as error:
            self.note_outcome(question, one_line(str(error)))
        except openai.APIError as error:  # noted too, so that a rerun does not start with this row
            self.note_outcome(question, one_line(str(error)))
            self.is_stopped = True
            raise
        else:
            self.note_outcome(question, None)
            return self.verify(result, subject)
        return None

    def verify(self, result, subject):
        return cells_for(self.verifier.verify(result, subject=subject))

    def note_outcome(self, question, problem):
        """Count the failures since the last success. At the limit, a late success changes nothing."""
        if problem:
            self.journal.add_failure(question, problem)
            if problem != NO_SOURCES and self.journal.failures[question] > 1 and self.journal.cells:
                return  # it gets an error again while other rows have worked, so the cause is in this row
        with self.lock:
            if not self.is_stopped:
                self.failures = self.failures + 1 if problem else 0
                self.last_problem = problem
                if self.failures >= self.max_failures:
                    self.is_stopped = True

    def check_failures(self):
        """Raise if the limit was reached, or if no search of this job has ever worked."""
        if self.failures < self.max_failures and (self.journal.cells or not self.failures):
            return
        message = f"failed searches in a row: {self.failures}. The last one: {self.last_problem}"
        if self.last_problem == NO_SOURCES:
            message += (
                ".\nEach is billed, and the allowance resets at 00:00 UTC. "
                "If the rows are only hard to find, raise --max-failures."
            )
        raise TooManyFailuresError(message)

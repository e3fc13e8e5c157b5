"""The events of typical runs."""

from shannon_search import Answer, Source
from shannon_search.events import AnswerEvent, CitationEvent, SearchEvent, SourceEvent, StepEvent, TextEvent

BEES = Source(number=1, title="Bees", url="https://bees.example/")
HANDBOOK = Source(number=2, title="Handbook", page="3", text="We keep two hives. The gate's code is 4711.")
SCRIPT = Source(number=3, url="javascript:alert(1)")
UNTITLED = Source(number=4, url="https://untitled.example/")
SOURCES = [BEES, HANDBOOK, SCRIPT, UNTITLED]
TEXT = "🐝 Bees dance [1]. We keep two 🍯 hives [2, 3]. They sing [4]."


def citation_events(answer):
    fields = {"number", "start_index", "end_index"}
    return [CitationEvent(**citation.model_dump(include=fields)) for citation in answer.citations]


def checked_answer():
    answer = Answer.from_text(TEXT, SOURCES)
    verdicts = [
        {"verdict": "supported", "quote": "Bees dance."},
        {"verdict": "supported", "quote": "We keep two hives."},
        {"verdict": "unchecked", "reason": "not a web page"},
        {"verdict": "not_found"},
    ]
    citations = [each.model_copy(update=new) for each, new in zip(answer.citations, verdicts, strict=True)]
    return answer.model_copy(update={"citations": citations})


def agent():
    """A remark, two parallel searches, and an answer whose citations come as it is written."""
    answer = checked_answer()
    first, *others = citation_events(answer)
    cut = TEXT.index(" keep")
    yield from (TextEvent(text="🔎 Let me look."), StepEvent())
    yield from (SearchEvent(query="bees"), SearchEvent(query="hives"))
    yield from (SourceEvent(source=source) for source in SOURCES)
    yield from (TextEvent(text=TEXT[:cut]), first, TextEvent(text=TEXT[cut:]), *others)
    yield AnswerEvent(answer=answer)


def searching_model(*pieces, **changes):
    """The API sends its sources last."""
    answer = Answer.from_text("".join(pieces), [BEES]).model_copy(update=changes)
    yield SearchEvent(query="bees")
    yield from (TextEvent(text=piece) for piece in pieces)
    yield from (SourceEvent(source=BEES), *citation_events(answer), AnswerEvent(answer=answer))


def failing(error):
    yield from (TextEvent(text="Let me look."), SearchEvent(query="bees"))
    raise error

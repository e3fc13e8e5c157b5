"""The guarantees of a stream of events, which every framework's tests check."""

import anyio


def kinds(events):
    """Return the types in order, with each repetition once."""
    types = [event.type for event in events]
    return " ".join(each for before, each in zip([None, *types], types, strict=False) if each != before)


def of_type(events, type_):
    return [event for event in events if event.type == type_]


def text_of(events):
    return "".join(event.text for event in of_type(events, "text"))


def spans(citations):
    return [(each.number, each.start_index, each.end_index) for each in citations]


def check(events):
    """Assert every guarantee, and return the answer."""
    *before, last = events
    answer = last.answer
    assert not of_type(before, "answer")
    sources, text, citations = {}, "", []
    for event in before:
        event.model_dump_json()
        if event.type == "source":
            assert event.source.number not in sources
            assert event.source.text is None
            sources[event.source.number] = event.source
        elif event.type == "text":
            assert event.text.encode()
            text += event.text
        elif event.type == "citation":
            assert event.number in sources
            assert event.end_index <= len(text)
            citations.append(event)
        elif event.type == "step":
            text, citations = "", []
    assert text == answer.text
    assert spans(citations) == spans(answer.citations)
    for source in answer.sources:
        assert source.text is None
        sent = sources.get(source.number, source)
        assert (sent.url, sent.key) == (source.url, source.key)
    return answer


async def leave_at_the_first_text(events):
    """Cancel the reader as Starlette does when a browser leaves: again at each `await`, also in cleanup."""
    with anyio.CancelScope() as scope:
        async for event in events:
            if event.type == "text":
                scope.cancel()

from shannon_search.render.terminal import lines_after_text
from shannon_search.testing import Reply
from tests.replies import QUESTION, SOURCES


def test_a_reason_stands_beside_its_verdict_as_one_harmless_line(emulator, client):
    emulator.script(Reply("It opened in 1967 [1].", sources=SOURCES))
    answer = client.search(QUESTION)
    checked = answer.citations[0].model_copy(
        update={"verdict": "not_found", "reason": "it says\n1966\x1b[2J"}
    )
    *_, last = lines_after_text(answer.model_copy(update={"citations": [checked]}), bold=False)
    assert last == "[1] not found on the page (it says 1966\ufffd[2J): It opened in 1967."

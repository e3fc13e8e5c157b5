"""A model as judge, played by the emulator, and what must hold for it in any framework."""

import json
import threading

from shannon_search import Answer
from shannon_search.evidence import ChatJudge, Verifier
from shannon_search.testing import RawReply, Reply

PAGE = "Bees dance {in} hives. Tea is hot."
REPORTS = {
    "Bees dance.": {"quote": "Bees dance {in} hives.", "reason": "", "supported": True},
    "Bees sing.": {"quote": "", "reason": "They dance.", "supported": False},
    "Bees swim.": {"quote": "Bees swim.", "reason": "", "supported": True},
    "Bees read.": None,
}


def check_judge(judge, emulator):
    """It gets the prompts of `ChatJudge`, all at once, and each failure stays with its claim."""
    all_have_come = threading.Barrier(len(REPORTS), timeout=30)

    def respond(request):
        all_have_come.wait()
        report = REPORTS[json.loads(request.body["messages"][-1]["content"])["claim"]]
        if report is None:
            return RawReply({"error": "no credit"}, status=402)
        if "response_format" in request.body:
            return Reply(json.dumps(report))
        return Reply(tool_calls=[{"name": request.body["tools"][0]["function"]["name"], "arguments": report}])

    emulator.responder = respond
    answer = Answer.from_text(" ".join(claim.replace(".", " [1].") for claim in REPORTS), [{"text": PAGE}])
    prompts = []
    for each in judge, ChatJudge():
        del emulator.requests[:]
        citations = Verifier(judge=each).verify(answer).citations
        assert [citation.verdict for citation in citations] == ["supported", "not_found", *["unchecked"] * 2]
        assert (citations[0].quote, citations[1].reason) == ("Bees dance {in} hives.", "They dance.")
        prompts.append(
            sorted(json.dumps(request.body["messages"], sort_keys=True) for request in emulator.requests)
        )
    assert prompts[0] == prompts[1]
    assert emulator.searches == 0

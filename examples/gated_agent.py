"""An agent behind a gate: a wrong citation is moved, and a false sentence is revised before anyone sees it.

It needs the `langchain-agents` and `pages` extras.
"""

from langchain.agents import create_agent
from service import use_key_or_emulator

from langchain_shannon import ChatShannon, answer_from
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search.evidence import Gate, PageReader, Verifier
from shannon_search.testing import Reply

# The emulator holds no model, so this one is made to cite the wrong page first, and to get a year wrong.
FIRST = "The 25 de Abril Bridge in Lisbon opened on 6 August 1966 [2]."
DRAFT = f"{FIRST} The Vasco da Gama Bridge opened in 2004 [2]."
REVISION = f"{FIRST} The Vasco da Gama Bridge opened in 1998 [2]."


def play_the_writer(request):
    last = request.body["messages"][-1]
    if last["role"] == "tool":
        print(f"The model's draft:\n{DRAFT}\n")
        return Reply(DRAFT)
    if "2004" in last["content"]:
        print(f"It is told:\n{last['content']}\n")
        return Reply(REVISION)
    return None


if emulator := use_key_or_emulator():
    emulator.responder = play_the_writer

gate = Gate(Verifier(reader=PageReader(allow_private=emulator is not None)), max_revisions=1)
agent = create_agent(ChatShannon(), middleware=[ShannonMiddleware(gate=gate, max_searches_per_run=2)])
answer = answer_from(agent.invoke({"messages": "When did the Lisbon bridge open?"})["messages"][-1])

print(f"The answer:\n{answer.text}\n")
for citation in answer.citations:
    moved = "" if citation.moved_from is None else f", moved from {citation.moved_from}"
    print(f"[{citation.number}] {citation.verdict}{moved}: {citation.url}")

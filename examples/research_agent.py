"""A research agent: several searches, then a report with compact numbers, verdicts and what it left uncited.

Give it your own questions as arguments. It needs the `langchain-agents` and `pages` extras.
"""

import sys

from langchain.agents import create_agent
from service import use_key_or_emulator

from langchain_shannon import ChatShannon, answer_from
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import Reply

QUESTIONS = sys.argv[1:] or [
    "When did the Lisbon bridge open?",
    "What is the weather in Lisbon like?",
    "Is tea grown in the Azores?",
]
INSTRUCTIONS = (
    "Search the web once for each question. Then write a short report in Markdown with a heading for each. "
    "Put the [n] marker of its source after every statement, and write no list of sources."
)


def play_the_writer(request):
    """The emulator holds no model, so this one searches for each question and pastes the results."""
    if request.body.get("web_search"):
        return None
    results = [each["content"] for each in request.body["messages"] if each["role"] == "tool"]
    if not results:
        return Reply(tool_calls=[{"name": "search_web", "arguments": {"query": each}} for each in QUESTIONS])
    findings = (result.rpartition("\n\nSources:")[0] or "Nothing was found." for result in results)
    sections = [f"## {question}\n\n{found}" for question, found in zip(QUESTIONS, findings, strict=True)]
    return Reply("\n\n".join([*sections, "## Advice", "Spring is the best time for a visit."]))


if emulator := use_key_or_emulator():
    emulator.responder = play_the_writer

research = ShannonMiddleware(
    max_searches_per_run=len(QUESTIONS) + 2,
    verifier=Verifier(reader=PageReader(allow_private=emulator is not None)),
    handle_tool_error=True,
)
agent = create_agent(ChatShannon(), system_prompt=INSTRUCTIONS, middleware=[research])

for update in agent.stream({"messages": "\n".join(QUESTIONS)}, stream_mode="updates"):
    for message in update.get("model", {}).get("messages", ()):
        for call in message.tool_calls:
            print("Searching:", call["args"].get("query"))

report = answer_from(message).compact()
print(f"\n{report.to_markdown()}\n\n**Statements without a source**\n")
for statement in report.uncited_claims() or ["None."]:
    print("-", statement)

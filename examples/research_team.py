"""A supervisor whose subagents research in parallel, in a private handbook and on the web.

It prints one report in one numbering, with a verdict on each citation. It needs the `langchain-agents` and
`pages` extras.
"""

from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from service import use_key_or_emulator
from stand_ins import HANDBOOK, HashedWords, write

from langchain_shannon import ChatShannon, answer_from, cited_tool
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import Reply

QUESTIONS = ["How is green tea brewed?", "When did the Lisbon bridge open?", "Where do staff park?"]
KEEP_MARKERS = "Put the [n] marker of its source after every statement, and write no list of sources."
RESEARCH = f"Search the handbook, and the web unless the question is about our staff. {KEEP_MARKERS}"
SUPERVISE = f"Give each question to a researcher, all at once. Then write a short report. {KEEP_MARKERS}"


def play_the_agents(request):
    """The emulator holds no model, so these agents call their tools once and copy what they are shown."""
    if request.body.get("web_search"):
        return None
    instructions, question, *later = (each["content"] for each in request.body["messages"])
    if instructions == SUPERVISE:
        calls = [{"name": "ask_researcher", "arguments": {"question": each}} for each in QUESTIONS]
        sections = (f"## {each}\n\n{report}" for each, report in zip(QUESTIONS, later[1:], strict=True))
        return Reply("\n\n".join(sections)) if later else Reply(tool_calls=calls)
    if not later:
        names = ["search_handbook"] if "staff" in question else ["search_handbook", "search_web"]
        return Reply(tool_calls=[{"name": name, "arguments": {"query": question}} for name in names])
    _, passages, *web = later
    findings = [write(passages, question), *(each.rpartition("\n\nSources:")[0] for each in web)]
    return Reply(" ".join(each for each in findings if "[" in each))


if emulator := use_key_or_emulator():
    emulator.responder = play_the_agents

pages = [Document(text, metadata={"source": "handbook.pdf", "page": page}) for page, text in HANDBOOK.items()]
retriever = InMemoryVectorStore.from_documents(pages, HashedWords()).as_retriever(search_kwargs={"k": 1})
handbook = cited_tool(retriever, name="search_handbook", description="Search our café's handbook.")

researcher = create_agent(ChatShannon(), [handbook], system_prompt=RESEARCH, middleware=[ShannonMiddleware()])


@tool
def ask_researcher(question: str) -> str:
    """Have one question researched."""
    return researcher.invoke({"messages": question})["messages"][-1].text


citing = ShannonMiddleware(
    max_searches_per_team=4, verifier=Verifier(reader=PageReader(allow_private=emulator is not None))
)
supervisor = create_agent(ChatShannon(), [ask_researcher], system_prompt=SUPERVISE, middleware=[citing])

state = supervisor.invoke({"messages": "\n".join(QUESTIONS)})
print(answer_from(state["messages"][-1]).compact().to_markdown())

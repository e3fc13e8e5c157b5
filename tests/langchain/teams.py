"""Agents whose model follows a plan, and then copies each fact that it was shown, with its marker.

A fact is named after its source, so a wrong link shows. A rumour has no source of ours.
"""

import json
import re
from uuid import uuid4

from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import StructuredTool, tool
from langgraph.types import interrupt

from langchain_shannon import answer_from, cited_tool
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search.testing import Reply

FACT = re.compile(r"Fact ([\w-]+) holds \[\d+\??\]\.")
PASSAGE = re.compile(r"(\[\d+\]) .*\n(Fact [\w-]+ holds)\.")
ALL_FACTS = "all that you know"


def answer_searches(emulator):
    """Give each topic three pages, of which the answer cites the last two."""

    def respond(request):
        topic = request.body["messages"][-1]["content"]
        pages = [{"url": f"https://site.example/{topic}-{n}", "title": "A page"} for n in (1, 2, 3)]
        return Reply(f"Fact {topic}-2 holds [2]. Fact {topic}-3 holds [3].", sources=pages)

    emulator.responder = respond


def facts_of(*topics):
    return {f"{topic}-{n}" for topic in topics for n in (2, 3)}


def plan(*steps):
    """Each step is a list of parallel calls."""
    return json.dumps(steps)


def search(topic):
    return ["search_web", {"query": topic}]


def call(name, query=""):
    return [name, {"query": query}]


def delegate(*steps, to="delegate"):
    return call(to, plan(*steps))


def copy_facts(messages):
    text = "\n".join(each.text for each in messages if each.type != "system")
    sentences = [found[0] for found in FACT.finditer(text)]
    sentences += [f"{fact} {marker}." for marker, fact in PASSAGE.findall(text)]
    return " ".join(dict.fromkeys(sentences)) or "I know nothing."


class Copier(BaseChatModel):
    """Takes its next step from the last plan, by the count of replies since. It has no state."""

    seen: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "copier"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, *args, **kwargs):
        self.seen.append(messages)
        plans = [n for n, each in enumerate(messages) if each.type == "human" and each.text.startswith("[")]
        steps = json.loads(messages[plans[-1]].text) if plans else []
        done = sum(each.type == "ai" for each in messages[plans[-1] :]) if plans else 0
        facts = copy_facts(messages)
        calls = [
            {
                "name": name,
                "args": {k: facts if v == ALL_FACTS else v for k, v in args.items()},
                "id": uuid4().hex,
            }
            for name, args in (steps[done] if done < len(steps) else [])
        ]
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage("" if calls else facts, tool_calls=calls))]
        )


class Handbook(BaseRetriever):
    """Has one passage on each topic, with a footnote of its own."""

    def _get_relevant_documents(self, query, *, run_manager):
        text = f"Fact book-{query} holds.\nFact rumour-{query} holds [1]."
        return [Document(text, metadata={"source": f"/srv/book-{query}", "page_label": "3"})]


@tool
def encyclopedia(query: str) -> str:
    """Look something up."""
    return " ".join(f"Fact rumour-{query}-{n} holds [{n}]." for n in (1, 2, 3, 5, 8))


@tool
def pause(query: str) -> str:
    """Wait for a person."""
    return interrupt("Go on?")


def as_plain_tool(agent, name="delegate"):
    """LangChain's usual recipe."""

    def ask(query: str) -> str:
        return agent.invoke({"messages": [HumanMessage(query)]})["messages"][-1].text

    async def aask(query: str) -> str:
        return (await agent.ainvoke({"messages": [HumanMessage(query)]}))["messages"][-1].text

    return StructuredTool.from_function(ask, aask, name=name, description="Ask a subagent.")


def note_tools(notes):
    @tool
    def write_note(query: str) -> str:
        """Keep a note."""
        notes.append(query)
        return "Kept."

    @tool
    def read_notes(query: str) -> dict:
        """Read all notes, one sentence to a numbered line."""
        sentences = [found[0] for note in notes for found in FACT.finditer(note)]
        return {"lines": "\n".join(f"{n}  {each}" for n, each in enumerate(sentences, 1))}

    return [write_note, read_notes]


def make_team(
    depth=1, *, notes=None, tools=(), middleware=(), checkpointer=None, model=None, inner=None, **options
):
    """Return an agent with all the tools above, and subagents down to `depth`. `inner` are their options."""
    notes = [] if notes is None else notes
    handbook = cited_tool(Handbook(), name="handbook", description="Search the handbook.")
    tools = [*tools, encyclopedia, pause, handbook, *note_tools(notes)]
    if depth:
        subagent = make_team(depth - 1, notes=notes, inner=inner, **inner or {})
        tools += [as_plain_tool(subagent), cited_tool(subagent, name="cited", description="Ask a subagent.")]
    middleware = [ShannonMiddleware(**options), *middleware]
    return create_agent(model or Copier(), tools, middleware=middleware, checkpointer=checkpointer)


def cited_facts(message):
    """Return the facts that the message cites, once it is clear that each links to its own source."""
    cited = set()
    for citation in answer_from(message).citations:
        fact = citation.claim.split()[1]
        assert fact == (citation.url.rpartition("/")[2] or citation.title), citation
        cited.add(fact)
    return cited


def check_one_numbering(state):
    """Every message that lists a source has it under the thread's number."""
    numbering = {
        each["number"]: (each["url"], each["title"]) for each in state["shannon_bibliography"]["sources"]
    }
    for message in state["messages"]:
        if "search_status" in (getattr(message, "artifact", None) or message.response_metadata):
            for source in answer_from(message).sources:
                assert numbering[source.number] == (source.url, source.title)

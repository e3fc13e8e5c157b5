"""Agents whose model follows a plan, and then copies each fact that it was shown, with its marker.

A fact is named after its source, so a wrong link shows. A rumour has no source of ours.
"""

import json
import re

from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context

from llama_index.llms.shannon import Shannon
from llama_index.tools.shannon import ShannonToolSpec, answer_from_run, cited_tool
from shannon_search.testing import Reply

KINDS = [FunctionAgent, ReActAgent, AgentWorkflow]
FACT = re.compile(r"Fact ([\w-]+) holds \[\d+\??\]\.")
PASSAGE = re.compile(r"(\[\d+\]) .*\n(Fact [\w-]+ holds)\.")
ALL_FACTS = "all that you know"
WRITE_NOTE, READ_NOTES = ["write_note", ALL_FACTS], ["read_notes", ""]


def respond(request):
    """Be the search and the model. A topic has three pages, of which its answer cites the last two."""
    messages = [(each["role"], each.get("content") or "") for each in request.body["messages"]]
    if request.body.get("web_search"):
        topic = messages[-1][1]
        pages = [{"url": f"https://site.example/{topic}-{n}", "title": "A page"} for n in (1, 2, 3)]
        return Reply(f"Fact {topic}-2 holds [2]. Fact {topic}-3 holds [3].", sources=pages)
    plans = [n for n, (role, text) in enumerate(messages) if role == "user" and text.startswith("[")]
    steps = json.loads(messages[plans[-1]][1]) if plans else []
    is_react = "Action Input" in messages[0][1] and messages[0][0] == "system"
    if is_react:  # it makes one call at a time
        steps = [[call] for step in steps for call in step]
    done = sum(role == "assistant" for role, _ in messages[plans[-1] :]) if plans else 0
    facts = copy_facts("\n".join(text for _, text in messages))
    calls = [
        {"name": name, "arguments": {"query": facts if query == ALL_FACTS else query}}
        for name, query in (steps[done] if done < len(steps) else [])
    ]
    if not calls:
        return Reply(f"Thought: I know.\nAnswer: {facts}" if is_react else facts)
    if is_react:
        arguments = json.dumps(calls[0]["arguments"])
        return Reply(f"Thought: Hm.\nAction: {calls[0]['name']}\nAction Input: {arguments}")
    return Reply(tool_calls=calls)


def copy_facts(text):
    sentences = [found[0] for found in FACT.finditer(text)]
    sentences += [f"{fact} {marker}." for marker, fact in PASSAGE.findall(text)]
    return " ".join(dict.fromkeys(sentences)) or "I know nothing."


def facts_of(*topics):
    return {f"{topic}-{n}" for topic in topics for n in (2, 3)}


def plan(*steps):
    """Each step is a list of parallel calls, and each call a tool's name and its query."""
    return json.dumps(steps)


def search(topic):
    return ["search_web", topic]


def delegate(*steps, to="cited"):
    return [to, plan(*steps)]


class Handbook(BaseRetriever):
    """Has one passage on each topic, with a footnote of its own."""

    def _retrieve(self, query_bundle):
        topic = query_bundle.query_str
        text = f"Fact book-{topic} holds.\nFact rumour-{topic} holds [1]."
        return [NodeWithScore(node=TextNode(text=text, metadata={"file_name": f"book-{topic}"}))]


async def encyclopedia(query: str) -> str:
    """Look something up."""
    return " ".join(f"Fact rumour-{query}-{n} holds [{n}]." for n in (1, 2, 5))


def note_tools(notes):
    async def write_note(query: str) -> str:
        """Keep a note."""
        notes.append(query)
        return "Kept."

    async def read_notes(query: str) -> str:
        """Read all notes, one sentence to a numbered line."""
        sentences = [found[0] for note in notes for found in FACT.finditer(note)]
        return json.dumps({"lines": "\n".join(f"{n}  {each}" for n, each in enumerate(sentences, 1))})

    return [write_note, read_notes]


def wrap_by_hand(agent):
    async def by_hand(query: str) -> str:
        """Ask a subagent."""
        return str(await agent.run(query))

    return by_hand


def make_team(*kinds, notes=None, tools=(), **options):
    """Return an agent of the first kind with all the tools above. The other kinds are its subagents'."""
    kind, *below = kinds or [FunctionAgent]
    notes = [] if notes is None else notes
    handbook = cited_tool(Handbook(), name="handbook", description="Search the handbook.")
    plain = [encyclopedia, *note_tools(notes)]
    tools = [*tools, *ShannonToolSpec(**options).to_tool_list(), handbook]
    if below:
        subagent = make_team(*below, notes=notes)
        tools.append(cited_tool(subagent, name="cited", description="Ask a subagent."))
        plain.append(wrap_by_hand(subagent))
    tools += map(FunctionTool.from_defaults, plain)
    if kind is AgentWorkflow:
        return AgentWorkflow([FunctionAgent(tools=tools, llm=Shannon())])
    return kind(tools=tools, llm=Shannon())


class Thread:
    """A conversation with an agent."""

    def __init__(self, agent):
        self.agent, self.context = agent, Context(agent)
        self.memory = ChatMemoryBuffer.from_defaults(token_limit=100_000)

    def run(self, *steps):
        return self.agent.run(plan(*steps), ctx=self.context, memory=self.memory, max_iterations=99)

    async def ask(self, *steps):
        return await answer_from_run(self.run(*steps))

    def dump(self):
        history = [message.model_dump(mode="json") for message in self.memory.get_all()]
        return json.loads(json.dumps({"context": self.context.to_dict(), "history": history}))

    def restart(self, stored=None):
        stored = stored or self.dump()
        self.context = Context.from_dict(self.agent, stored["context"])
        self.memory.set([ChatMessage.model_validate(message) for message in stored["history"]])

    def trim(self):
        """Keep only the last answer."""
        text = self.memory.get_all()[-1].content.rpartition("Answer: ")[2]
        self.memory.set([ChatMessage(text, role="assistant")])


def cited_facts(answer):
    """Return the facts that the answer cites, once it is clear that each links to its own source."""
    cited = set()
    for citation in answer.citations:
        fact = citation.claim.split()[1]
        assert fact == (citation.url.rpartition("/")[2] or citation.title), citation
        cited.add(fact)
    return cited

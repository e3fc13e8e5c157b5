"""A conversation in which [1] means the same page in every turn.

Keep the messages, and render them only to show them. If the rendered Markdown were the history, the model
would be sent old links and lists of sources, and would copy their numbers into an answer that has new ones.
"""

from langchain_core.messages import HumanMessage, messages_from_dict, messages_to_dict
from service import use_key_or_emulator

from langchain_shannon import ChatShannon, answer_from
from shannon_search import Bibliography

use_key_or_emulator()

llm = ChatShannon(web_search=True)
stored = {"messages": [], "bibliography": {}}  # plain data, as a database or a session holds it

for question in ("How is green tea brewed?", "How do bees dance?", "Is tea grown in the Azores?"):
    history = [*messages_from_dict(stored["messages"]), HumanMessage(question)]
    bibliography = Bibliography(**stored["bibliography"])

    reply = llm.invoke(history)
    shown = bibliography.add(answer_from(reply))
    print(f"> {question}\n{shown.text}\n")  # a chat interface shows shown.to_markdown()

    stored = {"messages": messages_to_dict([*history, reply]), "bibliography": bibliography.model_dump()}

for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")

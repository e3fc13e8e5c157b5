"""A conversation in which [1] means the same page in every turn."""

from service import use_key_or_emulator

from langchain_shannon import ChatShannon, answer_from
from shannon_search import Bibliography

use_key_or_emulator()

llm, bibliography, history = ChatShannon(web_search=True), Bibliography(), []
for question in ("How is green tea brewed?", "How do bees dance?", "Is tea grown in the Azores?"):
    history.append(("user", question))
    history.append(llm.invoke(history))
    print(f"> {question}\n{bibliography.add(answer_from(history[-1])).text}\n")

for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")

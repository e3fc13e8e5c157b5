"""A RAG chain: the retriever searches once for the bare question, and a model without search writes."""

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableParallel, RunnablePassthrough
from service import use_key_or_emulator

from langchain_shannon import ChatShannon, ShannonRetriever

use_key_or_emulator()

prompt = ChatPromptTemplate([("system", "Answer from these notes:\n\n{notes}"), ("user", "{question}")])


def with_notes(found):
    notes = "\n\n".join(f"{each.metadata['url']}\n{each.page_content}" for each in found["documents"])
    return {"notes": notes, "question": found["question"]}


chain = RunnableParallel(documents=ShannonRetriever(cited_only=True), question=RunnablePassthrough()).assign(
    answer=with_notes | prompt | ChatShannon() | StrOutputParser()
)

result = chain.invoke("How hot should water be for green tea?")
print(result["answer"])
for document in result["documents"]:
    print("From", document.metadata["url"])

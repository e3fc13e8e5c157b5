"""A RAG chain: the retriever searches once for the bare question, and a model without search writes."""

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableParallel, RunnablePassthrough
from service import use_key_or_emulator

from langchain_shannon import ChatShannon, ShannonRetriever
from shannon_search import Answer

use_key_or_emulator()

INSTRUCTIONS = "Answer from these notes, and keep their markers:\n\n{notes}"
prompt = ChatPromptTemplate([("system", INSTRUCTIONS), ("user", "{question}")])


def with_notes(found):
    notes = (
        f"{claim.removesuffix('.')} [{each.metadata['number']}]."
        for each in found["documents"]
        for claim in each.page_content.splitlines()
    )
    return {"notes": "\n".join(notes), "question": found["question"]}


def as_answer(found):
    """Link the markers to the documents, and keep only the sources that were used."""
    return Answer.from_text(found["text"], [each.metadata for each in found["documents"]]).compact()


retrieve = RunnableParallel(documents=ShannonRetriever(cited_only=True), question=RunnablePassthrough())
chain = retrieve.assign(text=with_notes | prompt | ChatShannon() | StrOutputParser()) | as_answer

print(chain.invoke("How hot should water be for green tea?").to_markdown())

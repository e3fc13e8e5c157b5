"""A LangChain RAG chain over a private handbook and the web. Only the question is searched for, once."""

from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.vectorstores import InMemoryVectorStore
from service import use_key_or_emulator
from stand_ins import HANDBOOK, HashedWords, write

from langchain_shannon import ChatShannon, ShannonRetriever, answer_from, create_cited_chain

if use_key_or_emulator():
    writer = RunnableLambda(lambda messages: AIMessage(write(messages[0].text, messages[-1].text)))
else:
    writer = ChatShannon()  # search stays off: this model sees the private text

pages = [
    Document(text, metadata={"source": "/srv/handbook.pdf", "page": page}) for page, text in HANDBOOK.items()
]
handbook = InMemoryVectorStore.from_documents(pages, HashedWords()).as_retriever(search_kwargs={"k": 2})
chain = create_cited_chain(writer, [handbook, ShannonRetriever(cited_only=True)])

print(answer_from(chain.invoke("How is green tea brewed?")).compact().to_markdown())

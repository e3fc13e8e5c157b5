"""A LlamaIndex engine over a private handbook and the web, with each citation checked."""

from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.llms import ChatMessage, ChatResponse, MockLLM
from service import use_key_or_emulator
from stand_ins import HANDBOOK, embed, write

from llama_index.llms.shannon import Shannon, answer_from
from llama_index.query_engine.shannon import CitedQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from shannon_search.evidence import PageReader, Verifier


class HashedWords(MockEmbedding):
    def _get_text_embedding(self, text):
        return embed(text)

    _get_query_embedding = _get_text_embedding


class CopyingWriter(MockLLM):
    def chat(self, messages, **kwargs):
        return ChatResponse(message=ChatMessage(write(messages[0].content, messages[-1].content)))


emulator = use_key_or_emulator()
writer = CopyingWriter() if emulator else Shannon()  # search stays off: this model sees the private text

pages = [
    Document(text=text, metadata={"file_name": "handbook.pdf", "page_label": page})
    for page, text in HANDBOOK.items()
]
handbook = VectorStoreIndex.from_documents(pages, embed_model=HashedWords(embed_dim=513)).as_retriever()
web = ShannonRetriever(cited_only=True)
verifier = Verifier(
    reader=PageReader(allow_private=bool(emulator))
)  # the emulator's pages are on this machine

response = CitedQueryEngine([handbook, web], llm=writer, verifier=verifier).query("How is green tea brewed?")

print(answer_from(response).compact().to_markdown())
print("\nSearches spent:", web.client.searches_today())

"""Private documents beside the web. Only the question is searched for, and only once."""

from llama_index.core import Document, SummaryIndex
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import QueryFusionRetriever
from service import use_key_or_emulator

from llama_index.llms.shannon import Shannon
from llama_index.retrievers.shannon import ShannonRetriever

use_key_or_emulator()

private = SummaryIndex.from_documents([Document(text="Our café brews green tea at 75 °C for two minutes.")])
web = ShannonRetriever(cited_only=True)
llm = Shannon()  # search stays off: this model sees the private text

# With more than one query, the fusion would search once for each rewording.
both = QueryFusionRetriever([private.as_retriever(), web], llm=llm, num_queries=1, similarity_top_k=6)
response = RetrieverQueryEngine.from_args(both, llm=llm, response_mode="refine").query(
    "How is green tea brewed?"
)

print(response)
for node in response.source_nodes:
    print("From", node.metadata.get("url", "our own notes"))
print("Searches spent:", web.client.searches_today())

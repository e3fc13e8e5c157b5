"""A LlamaIndex query engine: Shannon's own answer, streamed, with a node for each source."""

from service import use_key_or_emulator

from llama_index.query_engine.shannon import ShannonQueryEngine

use_key_or_emulator()

response = ShannonQueryEngine(streaming=True).query("What is the forecast for Lisbon?")
response.print_response_stream()
print()
for node in response.source_nodes:
    print(f"[{node.metadata['number']}] {node.metadata['title']} - {node.metadata['url']}")

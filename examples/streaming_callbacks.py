"""What a chat interface needs: word that the search has begun, the tokens, and then the sources."""

from service import use_key_or_emulator

from langchain_shannon import ChatShannon, ShannonCallbackHandler

use_key_or_emulator()


class Interface(ShannonCallbackHandler):
    def on_search_start(self, query, **kwargs):
        print(f"Searching for: {query}")

    def on_llm_new_token(self, token, **kwargs):
        print(token, end="", flush=True)

    def on_sources(self, documents, **kwargs):
        print()
        for document in documents:
            print(f"[{document.metadata['number']}] {document.metadata['url']}")

    def on_citations(self, citations, **kwargs):
        print(f"{len(citations)} citations")


ChatShannon(web_search=True, streaming=True).invoke("How do bees dance?", {"callbacks": [Interface()]})

"""Check each citation against the page that it names. Needs the `pages` extra."""

from service import use_key_or_emulator

from shannon_search import Answer, ShannonClient
from shannon_search.evidence import PageReader, Verifier

emulator = use_key_or_emulator()

# The emulator's pages are on loopback, which a reader refuses by default.
verifier = Verifier(reader=PageReader(allow_private=emulator is not None))
answer = ShannonClient().search("When did the Lisbon bridge open?")
mistaken = Answer.from_text("The 25 de Abril Bridge opened in 1956 [1].", answer.sources)

for citation in verifier.verify(answer).citations + verifier.verify(mistaken).citations:
    print(f"[{citation.number}] {citation.verdict}: {citation.claim}")
    print(f"    Quote: {citation.quote}" if citation.quote else f"    Why: {citation.reason}")

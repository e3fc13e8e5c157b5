"""Check each citation against the page that it names. Needs the `pages` extra."""

from service import use_key_or_emulator

from shannon_search import ShannonClient
from shannon_search.evidence import PageReader, Verifier

emulator = use_key_or_emulator()

# The emulator's pages are on loopback, which a reader refuses by default.
verifier = Verifier(reader=PageReader(allow_private=emulator is not None))
for citation in verifier.verify(ShannonClient().search("When did the Lisbon bridge open?")).citations:
    print(f"[{citation.number}] {citation.verdict}: {citation.claim}\n    The page says: {citation.quote}")

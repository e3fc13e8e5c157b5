"""A cited answer without any framework, as claims and as Markdown."""

from service import use_key_or_emulator

from shannon_search import ShannonClient

use_key_or_emulator()

answer = ShannonClient().search("When did the Lisbon bridge open?")
for citation in answer.citations:
    print(f"{citation.claim}\n    [{citation.number}] {citation.url}")
print(f"\n{answer.to_markdown()}")

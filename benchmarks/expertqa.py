"""Markers found and claims matched on real answers.

Usage: python -m benchmarks.expertqa FILE

FILE holds one JSON object a line, with `text`, `sources` (`index`, `url`) and `claims` (the text split
into claims, markers included), as cut from ExpertQA's `data/lfqa/rand_val.jsonl`.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

from shannon_search import ShannonClient
from shannon_search.testing import Reply, ShannonEmulator

# Deliberately not the library's pattern.
MARKER = re.compile(r"\[(\d+(?:\s*,\s*\d+)*)\]")


def numbers_in(text, listed):
    for marker in MARKER.finditer(text):
        for number in map(int, marker[1].split(",")):
            if number in listed:
                yield marker.start(), number


def overlap(one, other):
    one, other = (set(re.findall(r"\w+", MARKER.sub(" ", text).lower())) for text in (one, other))
    return len(one & other) / len(one | other) if one | other else 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    rows = [json.loads(line) for line in parser.parse_args().file.read_bytes().splitlines()]
    tally = Counter()
    with ShannonEmulator() as emulator:
        client = ShannonClient(api_key=emulator.api_key, base_url=emulator.base_url, on_no_sources="ignore")
        for row in rows:
            emulator.script(Reply(row["text"], sources=row["sources"], annotations=[]))
            citations = client.search("question").citations
            listed = {source["index"] for source in row["sources"]}
            found = {(citation.start_index, citation.number) for citation in citations}
            tally.update(("marker", place in found) for place in numbers_in(row["text"], listed))
            for claim in row["claims"]:
                for number in {number for _, number in numbers_in(claim, listed)}:
                    ours = (citation.claim for citation in citations if citation.number == number)
                    tally["claim", any(overlap(claim, each) >= 0.8 for each in ours)] += 1
    print(f"{len(rows)} answers")
    for kind, label in ("marker", "markers found"), ("claim", "(claim, number) pairs with Jaccard >= 0.8"):
        total = tally[kind, True] + tally[kind, False]
        print(f"{label}: {tally[kind, True]} of {total} ({tally[kind, True] / total:.2%})")


if __name__ == "__main__":
    main()

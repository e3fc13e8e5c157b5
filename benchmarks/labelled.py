"""Claims with their cited text and people's labels, split into a part to fit on and a part held out."""

import hashlib
import json
from pathlib import Path
from typing import Literal, NamedTuple

Part = Literal["fit", "held-out"]


class Example(NamedTuple):
    claim: str
    page: str
    supported: bool


def part_of(claim: str) -> Part:
    """Hold out a third. Only the claim decides, so its pages are never on both sides."""
    digest = hashlib.sha256(" ".join(claim.split()).encode()).digest()
    return "held-out" if int.from_bytes(digest) % 3 == 0 else "fit"


def load(path: Path, part: Part | None) -> list[Example]:
    """Read JSON Lines with `claim`, `page` and `supported`, or in WiCE's own form."""
    with path.open(encoding="utf-8-sig") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    examples = [
        Example(row["claim"], "\n".join(row["evidence"]), row["label"] == "supported")
        if "evidence" in row
        else Example(row["claim"], row["page"], row["supported"])
        for row in rows
    ]
    return [example for example in examples if part in (None, part_of(example.claim))]

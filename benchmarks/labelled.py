"""Claims with their cited text and people's labels, split into a part to fit on and a part held out."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, NamedTuple

Part = Literal["fit", "held-out", "all"]


class Example(NamedTuple):
    claim: str
    page: str
    supported: bool


def part_of(claim: str) -> Part:
    """Hold out a third. Only the claim decides, so its pages are never on both sides."""
    digest = hashlib.sha256(" ".join(claim.split()).encode()).digest()
    return "held-out" if int.from_bytes(digest) % 3 == 0 else "fit"


def load(path: Path, part: Part) -> list[Example]:
    """Read JSON Lines with `claim`, `page` and `supported`, or in WiCE's own form."""
    with path.open(encoding="utf-8-sig") as lines:
        try:
            examples = [_example(json.loads(line)) for line in lines if line.strip()]
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not JSON Lines with claim, page and supported: {error!r}") from None
    examples = [example for example in examples if part in ("all", part_of(example.claim))]
    if {example.supported for example in examples} != {True, False}:
        raise ValueError(f"{path} needs claims with supported true and with supported false (part: {part})")
    return examples


def _example(row: dict[str, Any]) -> Example:
    if "evidence" in row:
        return Example(row["claim"], "\n".join(row["evidence"]), row["label"] == "supported")
    return Example(row["claim"], row["page"], row["supported"])

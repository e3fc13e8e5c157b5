"""Claims with their cited text and people's labels."""

import json
from pathlib import Path
from typing import Any, NamedTuple


class Example(NamedTuple):
    claim: str
    page: str
    supported: bool


def load(path: Path) -> list[Example]:
    """Read JSON Lines with `claim`, `page` and `supported`, or in WiCE's own form."""
    with path.open(encoding="utf-8-sig") as lines:
        try:
            examples = [_example(json.loads(line)) for line in lines if line.strip()]
        except (ValueError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not JSON Lines with claim, page and supported: {error!r}") from None
    if {example.supported for example in examples} != {True, False}:
        raise ValueError(f"{path} needs claims with supported true and with supported false")
    return examples


def _example(row: dict[str, Any]) -> Example:
    if "evidence" in row:
        return Example(row["claim"], "\n".join(row["evidence"]), row["label"] == "supported")
    return Example(row["claim"], row["page"], row["supported"])

"""The verdicts on true and false extracted values.

    python -m benchmarks.fields WICE_FILE [--part fit|held-out] [--nli-model NAME] [--list]

The cases in fields.jsonl are model-written and model-labelled. Each names a page of WiCE (Kamoi et al., 2023)
by its id. WICE_FILE is that set's `data/entailment_retrieval/claim/dev.jsonl`, which holds the pages.
"""

import argparse
import hashlib
import json
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from shannon_search import Extraction, FieldCitation
from shannon_search.evidence import Verifier

CASES = Path(__file__).with_suffix(".jsonl")
VERDICTS = ("supported", "not_found", "unchecked")


def part_of(page_id: str) -> str:
    """Hold out half of the pages, each with all of its cases."""
    return "held-out" if int.from_bytes(hashlib.sha256(page_id.encode()).digest()) % 2 else "fit"


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def extraction_of(case: dict[str, Any]) -> Extraction[Any]:
    """Return the case's data, with one citation whose URL is the id of its page."""
    citation = FieldCitation(
        field=case["field"], description=case["description"], number=1, url=case["id"], title="", claim=""
    )
    return Extraction(data=case["data"], citations=[citation])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wice_file", type=Path)
    parser.add_argument("--part", choices=["fit", "held-out"], default="held-out")
    parser.add_argument("--nli-model")
    parser.add_argument("--list", action="store_true", help="print each case with its verdict")
    options = parser.parse_args()
    cases = [case for case in read_rows(CASES) if part_of(case["id"]) == options.part]
    try:
        pages = {row["meta"]["id"]: "\n".join(row["evidence"]) for row in read_rows(options.wice_file)}
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.wice_file} cannot be read as WiCE's JSON Lines: {error!r}")
    if missing := {case["id"] for case in cases} - pages.keys():
        parser.error(f"{options.wice_file} lacks the page {min(missing)}. It must be WiCE's dev.jsonl.")

    verifier = Verifier(reader=SimpleNamespace(read=lambda urls: pages), nli_model=options.nli_model)
    counts, start = Counter(), time.process_time()
    for case in cases:
        [citation] = verifier.verify(extraction_of(case)).citations
        counts[case["supported"], citation.verdict] += 1
        if options.list:
            print(
                json.dumps({**case, "verdict": citation.verdict, "says": citation.quote or citation.reason})
            )
    print("Values", *VERDICTS, sep=" | ")
    for label in True, False:
        print(label, *(counts[label, verdict] for verdict in VERDICTS), sep=" | ")
    print(f"{1000 * (time.process_time() - start) / len(cases):.0f} ms of CPU a value")


if __name__ == "__main__":
    main()

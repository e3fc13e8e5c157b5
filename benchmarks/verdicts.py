"""How often a judge agrees with people's labels.

    python -m benchmarks.verdicts FILE... [--nli-model NAME | --judge MODULE:NAME]

Each FILE is one set, as `benchmarks.labelled` reads it. `--judge` names a `Judge`, or something that returns
one when called without arguments, such as `shannon_search.evidence:ChatJudge`.
"""

import argparse
import pkgutil
import random
import statistics
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.labelled import Example, load
from shannon_search.evidence import Verifier

RESAMPLES = 2000


class Measures(NamedTuple):
    balanced_accuracy: float
    precision: float
    recall: float


def measures(outcomes: Sequence[tuple[bool, bool]]) -> Measures:
    """Each outcome is a label, and whether the claim was called supported."""
    count = Counter(outcomes)
    found, missed = count[True, True], count[True, False]
    passed, stopped = count[False, True], count[False, False]
    recall = found / (found + missed or 1)
    return Measures((recall + stopped / (stopped + passed or 1)) / 2, found / (found + passed or 1), recall)


def resampled(examples: Sequence[Example], calls: Sequence[bool]) -> list[Measures]:
    """Return the measures, then those of each resample. A claim is drawn with all of its pages."""
    by_claim: dict[str, list[tuple[bool, bool]]] = {}
    for example, call in zip(examples, calls, strict=True):
        by_claim.setdefault(example.claim, []).append((example.supported, call))
    claims, chance = list(by_claim.values()), random.Random(examples[0].claim)
    draws = [claims, *(chance.choices(claims, k=len(claims)) for _ in range(RESAMPLES))]
    return [measures([outcome for claim in draw for outcome in claim]) for draw in draws]


def cells(draws: Sequence[Sequence[float]]) -> str:
    texts = []
    for value, *others in zip(*draws, strict=True):
        low, *_, high = statistics.quantiles(others, n=40)
        texts.append(f"{value:.3f} ({low:.2f} to {high:.2f})")
    return " | ".join(texts)


def report(verifier: Verifier, sets: dict[str, list[Example]]) -> None:
    print("Set | Pairs | Balanced accuracy | Precision | Recall | Unchecked | Time a claim")
    draws, times = [], []
    for name, examples in sets.items():
        start = time.perf_counter()
        verdicts = [verifier.check(example.claim, example.page).verdict for example in examples]
        times.append(1000 * (time.perf_counter() - start) / len(examples))
        draws.append(resampled(examples, [verdict == "supported" for verdict in verdicts]))
        row = name, len(examples), cells(draws[-1]), verdicts.count("unchecked"), f"{times[-1]:.0f} ms"
        print(*row, sep=" | ", flush=True)
    means = [[*map(statistics.fmean, zip(*draw, strict=True))] for draw in zip(*draws, strict=True)]
    print(f"Mean | | {cells(means)} | | {statistics.fmean(times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--nli-model")
    choice.add_argument("--judge", type=pkgutil.resolve_name)
    options = parser.parse_args()
    try:
        sets = {str(path): load(path) for path in options.files}
    except (OSError, ValueError) as error:
        parser.error(str(error))
    judge = options.judge() if callable(options.judge) else options.judge
    report(Verifier(nli_model=options.nli_model, judge=judge), sets)


if __name__ == "__main__":
    main()

"""How often `Verifier.check` agrees with WiCE's annotators (Kamoi et al., 2023).

    python -m benchmarks.wice path/to/dev.jsonl [--nli-model NAME]

The file is WiCE's data/entailment_retrieval/claim/dev.jsonl. "supported" is set against the other two labels.
"""

import argparse
import json
import random
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from shannon_search.evidence import Verifier

FOLDS = 5
REPEATS = 20
RESAMPLES = 2000

Outcome = tuple[bool, float]
"""A claim's label, and the share of runs in which it was called supported."""


def recall(outcomes: Sequence[Outcome]) -> float:
    return statistics.fmean(called for label, called in outcomes if label)


def balanced_accuracy(outcomes: Sequence[Outcome]) -> float:
    return (recall(outcomes) + 1 - statistics.fmean(called for label, called in outcomes if not label)) / 2


def precision(outcomes: Sequence[Outcome]) -> float:
    return sum(called for label, called in outcomes if label) / (sum(called for _, called in outcomes) or 1)


def best_threshold(scored: Sequence[tuple[bool, float]]) -> float:
    return max(
        sorted({score for _, score in scored}, reverse=True),
        key=lambda threshold: balanced_accuracy([(label, score >= threshold) for label, score in scored]),
    )


def cross_validated(scored: Sequence[tuple[bool, float]]) -> list[Outcome]:
    """Judge each claim with a threshold that was fitted on the other folds."""
    chance = random.Random(0)
    calls = [0] * len(scored)
    for _ in range(REPEATS):
        order = chance.sample(range(len(scored)), len(scored))
        for fold in range(FOLDS):
            held_out = set(order[fold::FOLDS])
            threshold = best_threshold([row for index, row in enumerate(scored) if index not in held_out])
            for index in held_out:
                calls[index] += scored[index][1] >= threshold
    return [(label, count / REPEATS) for (label, _), count in zip(scored, calls, strict=True)]


def with_interval(measure: Callable[[Sequence[Outcome]], float], outcomes: Sequence[Outcome]) -> str:
    chance = random.Random(0)
    values = [measure(chance.choices(outcomes, k=len(outcomes))) for _ in range(RESAMPLES)]
    low, *_, high = statistics.quantiles(values, n=40)
    return f"{measure(outcomes):.3f} ({low:.2f} to {high:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--nli-model")
    options = parser.parse_args()
    if not options.data.is_file():
        parser.error(f"no such file: {options.data}")
    with options.data.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]

    verifier = Verifier(nli_model=options.nli_model)
    scored, shipped, seconds = [], [], []
    for row in rows:
        page = "\n".join(row["evidence"])
        start = time.perf_counter()
        check = verifier.check(row["claim"], page)
        seconds.append(time.perf_counter() - start)
        scored.append((row["label"] == "supported", check.score))
        shipped.append((row["label"] == "supported", check.verdict == "supported"))

    print(f"{len(rows)} claims, {sum(label for label, _ in scored)} supported; 95% bootstrap intervals")
    for name, outcomes in ("cross-validated", cross_validated(scored)), ("as shipped", shipped):
        print(name)
        for measure in balanced_accuracy, precision, recall:
            print(f"  {measure.__name__:18}{with_interval(measure, outcomes)}")
    print(f"best threshold on all claims: {best_threshold(scored):.3f}")
    mean, slow = statistics.fmean(seconds), statistics.quantiles(seconds, n=20)[-1]
    print(f"time a claim: mean {mean * 1000:.0f} ms, 95th percentile {slow * 1000:.0f} ms")


if __name__ == "__main__":
    main()

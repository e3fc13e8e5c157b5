"""Fit the built-in judge's weights, for `evidence/judges/score.py`.

    python -m benchmarks.fit_weights FILE... [--nli-model NAME]

It is a logistic regression over the claims that no rule decides. Each label of each FILE weighs the same, so
that a score of 0.5 is the threshold with the best mean balanced accuracy.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.labelled import Example, load
from shannon_search.evidence.judges.comparison import Comparison
from shannon_search.evidence.judges.local import Model, decide_by_rules, model_input
from shannon_search.evidence.judges.score import features, score
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.statement import Statement

PENALTY = 0.001
SWEEPS = 500


class Row(NamedTuple):
    features: dict[str, float]
    supported: bool
    share: float


def is_scored(comparison: Comparison) -> bool:
    return not (decide_by_rules(comparison) or comparison.doubt or comparison.has_invented_tail())


def rows_of(examples: Sequence[Example], model: Model | None) -> Iterator[Row]:
    labels = Counter(example.supported for example in examples)
    compared = [(Comparison(Statement(each.claim), Page(each.page)), each.supported) for each in examples]
    scored = [(each, label) for each, label in compared if is_scored(each)]
    odds = model.log_odds([model_input(each) for each, _ in scored]) if model else []
    for place, (each, label) in enumerate(scored):
        measured = features(each.terms, each.evidence, each.page, odds[place] if odds else None)
        yield Row(measured, label, 1 / labels[label])


def fit(rows: Sequence[Row]) -> dict[str, float]:
    """Take Newton's step for one weight at a time."""
    weights = dict.fromkeys(rows[0].features, 0.0)
    for name in [*weights] * SWEEPS:
        slope, curve = PENALTY * weights[name], PENALTY
        for row in rows:
            chance, value = score(row.features, weights), row.features[name]
            slope += row.share * (chance - row.supported) * value
            curve += row.share * chance * (1 - chance) * value**2
        weights[name] -= slope / curve
    return {name: round(weight, 2) for name, weight in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--nli-model")
    options = parser.parse_args()
    try:
        sets = [load(path) for path in options.files]
    except (OSError, ValueError) as error:
        parser.error(str(error))
    model = None
    if options.nli_model:
        from shannon_search.evidence.judges.nli import NliModel

        model = NliModel(options.nli_model)
    weights = fit([row for examples in sets for row in rows_of(examples, model)])
    print("WITH_MODEL" if model else "BY_WORDS", "=", weights)


if __name__ == "__main__":
    main()

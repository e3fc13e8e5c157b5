"""The built-in judge's weights. `python -m benchmarks.fit_weights` prints them."""

BY_WORDS = {"bias": -1.51, "in_passage": 1.49, "in_evidence": 1.08, "pairs": 1.47, "names_missing": -0.68}
WITH_MODEL = {
    "bias": -0.91,
    "in_passage": 1.21,
    "in_evidence": 0.64,
    "pairs": 1.24,
    "names_missing": -0.34,
    "entailment": 0.19,
}

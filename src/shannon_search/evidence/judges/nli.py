"""A natural language inference model, from the Hugging Face Hub or a folder."""

from shannon_search.answer import well_formed
from shannon_search.extras import needs_extra

with needs_extra("nli"):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

_MAX_TOKENS = 512


class NliModel:
    """A sequence classifier with an "entailment" label, on the CPU."""

    def __init__(self, name: str) -> None:
        try:
            self._model = AutoModelForSequenceClassification.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False
            ).eval()
            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"nli_model={name!r} could not be loaded: {error}") from error
        labels = {int(index): str(label).lower() for index, label in self._model.config.id2label.items()}
        self._entailment = [index for index, label in labels.items() if label.startswith("entail")]
        self._contradiction = [index for index, label in labels.items() if label.startswith("contradict")]
        if len(self._entailment) != 1 or len(labels) < 2:
            raise ValueError(
                f'nli_model={name!r} needs "entailment" among its labels, which are {[*labels.values()]}'
            )

    def judge(self, premise: str, claim: str) -> tuple[float, float]:
        """Return the probabilities that the premise entails the claim, and that it contradicts it."""
        inputs = self._tokenizer(
            well_formed(premise),
            claim,
            truncation=True,
            max_length=min(_MAX_TOKENS, self._tokenizer.model_max_length),
            return_tensors="pt",
        )
        with torch.inference_mode():
            probabilities = self._model(**inputs).logits[0].softmax(-1)
        return float(probabilities[self._entailment].sum()), float(probabilities[self._contradiction].sum())

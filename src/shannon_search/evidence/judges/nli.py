"""A natural language inference model, from the Hugging Face Hub or a folder."""

from collections.abc import Sequence

from shannon_search.answer import well_formed
from shannon_search.extras import needs_extra

with needs_extra("nli"):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

_MAX_TOKENS = 512
_BATCH = 8


class _PositionCache(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """A layer that keeps its result for DeBERTa's table of positions, which each call projects again."""

    def __init__(self, layer: torch.nn.Module, table: torch.Tensor) -> None:
        super().__init__()
        self.layer, self.table, self.projected = layer, table, layer(table)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.projected if torch.equal(inputs, self.table) else self.layer(inputs)


def _cache_positions(model: torch.nn.Module) -> None:
    for encoder in [each for each in model.modules() if hasattr(each, "get_rel_embedding")]:
        table = encoder.get_rel_embedding()
        for attention in [each for each in encoder.modules() if getattr(each, "share_att_key", False)]:
            attention.query_proj = _PositionCache(attention.query_proj, table[None])
            attention.key_proj = _PositionCache(attention.key_proj, table[None])


class NliModel:
    """A sequence classifier with an "entailment" label, on the CPU."""

    def __init__(self, name: str) -> None:
        # Where the processor has it, bfloat16 is over three times as fast; elsewhere it is far slower.
        has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16")
        try:
            self._model = AutoModelForSequenceClassification.from_pretrained(
                name, dtype=torch.bfloat16 if has_bfloat16 else torch.float32, trust_remote_code=False
            ).eval()
            self._tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise ValueError(f"nli_model={name!r} could not be loaded: {error}") from error
        with torch.no_grad():
            _cache_positions(self._model)
        labels = {int(index): str(label).lower() for index, label in self._model.config.id2label.items()}
        self._entailment = [index for index, label in labels.items() if label.startswith("entail")]
        if len(self._entailment) != 1 or len(labels) < 2:
            raise ValueError(
                f'nli_model={name!r} needs "entailment" among its labels, which are {[*labels.values()]}'
            )

    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return the log-odds that each premise entails its claim, which any set of labels gives."""
        odds: dict[tuple[str, str], float] = {}
        by_length = sorted(set(pairs), key=lambda pair: (len(pair[0] + pair[1]), pair))  # for little padding
        for start in range(0, len(by_length), _BATCH):
            batch = by_length[start : start + _BATCH]
            inputs = self._tokenizer(
                [well_formed(premise) for premise, _ in batch],
                [well_formed(claim) for _, claim in batch],
                truncation=True,
                padding=True,
                max_length=min(_MAX_TOKENS, self._tokenizer.model_max_length),
                return_tensors="pt",
            )
            with torch.inference_mode():
                logits = self._model(**inputs).logits.double()
            entailed = logits.softmax(-1)[:, self._entailment[0]]
            odds.update(zip(batch, entailed.logit(1e-6).tolist(), strict=True))
        return [odds[pair] for pair in pairs]

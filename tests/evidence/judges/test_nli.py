"""What a model adds. The cases in test_check.py run with it too."""

import json

import pytest

from shannon_search.evidence import Verifier

pytestmark = pytest.mark.nli

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
PAGE = "The company bought the old factory in 1990. The weather was fine."
PARAPHRASE = "The firm purchased the old factory in 1990."


@pytest.fixture(scope="module")
def small():
    return Verifier(nli_model=MODEL)


@pytest.fixture
def folder(tmp_path):
    """The model with its labels in another order."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(MODEL)
    order = [1, 2, 0]
    for parameter in model.classifier.out_proj.parameters():
        parameter.data = parameter.data[order]
    model.config.id2label = {new: model.config.id2label[old].upper() for new, old in enumerate(order)}
    model.config.label2id = {label: index for index, label in model.config.id2label.items()}
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(MODEL).save_pretrained(tmp_path)
    return tmp_path


def test_a_model_accepts_a_synonym(small):
    claim = "The company purchased the old factory in 1990."
    assert Verifier().check(claim, PAGE).verdict == "not_found"
    assert small.check(claim, PAGE).quote == "The company bought the old factory in 1990."


@pytest.mark.parametrize("has_model", [True], indirect=True)
@pytest.mark.parametrize(
    ("claim", "page"),
    [
        ("The cat is on the table.", "The cat is under the table."),
        ("The shop is open on Mondays only.", "The shop is open on Mondays and all other days."),
        ("Vela is the parent company of Orion.", "Vela is a subsidiary of its parent company, Orion."),
    ],
)
def test_a_model_rejects_a_contradiction_that_no_rule_sees(check, claim, page):
    assert check(claim, page).reason == "the page says something else in nearly the same words"


def test_passages_are_chosen_before_the_model_judges(small):
    assert small.check(PARAPHRASE, "Rain fell all day. " * 2000 + PAGE).verdict == "supported"


def test_the_cache_of_debertas_positions_changes_no_result(monkeypatch):
    from shannon_search.evidence.judges import nli

    name, pairs = (
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
        [(PAGE, PARAPHRASE), (PAGE * 40, "It rained.")],
    )
    cached = nli.NliModel(name).log_odds(pairs)
    monkeypatch.setattr(nli, "_cache_positions", lambda model: None)
    assert nli.NliModel(name).log_odds(pairs) == cached


def test_a_folder_works_and_its_config_gives_the_order_of_the_labels(small, folder):
    expected = small.check(PARAPHRASE, PAGE).score
    assert Verifier(nli_model=folder).check(PARAPHRASE, PAGE).score == pytest.approx(expected, abs=1e-4)


def test_a_model_without_an_entailment_label_is_refused(folder):
    config = json.loads((folder / "config.json").read_text())
    config["id2label"] = {"0": "happy", "1": "sad", "2": "calm"}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match=r"entailment.*happy"):
        Verifier(nli_model=folder)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"nli_model=.* could not be loaded"):
        Verifier(nli_model=tmp_path)

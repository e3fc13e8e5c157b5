import pytest

from shannon_search.evidence import Verifier

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


@pytest.fixture(
    scope="session", params=[False, pytest.param(True, marks=pytest.mark.nli)], ids=["words", "model"]
)
def has_model(request):
    return request.param


@pytest.fixture(scope="session")
def check(has_model):
    return Verifier(nli_model=MODEL if has_model else None).check

import pytest

from tests.core.extraction.companies import QUESTION, recorded


@pytest.fixture
def extract(emulator, client):
    """Gives the extraction for scripted data, with a note for each of `notes`' paths."""

    def extract(schema, data, notes=None, **reply):
        emulator.script(recorded(data, notes, **reply))
        return client.extract(QUESTION, schema)

    return extract

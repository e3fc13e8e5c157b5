"""Testing your own application with the `shannon_emulator` fixture. Run: pytest examples/test_your_app.py."""

from shannon_search import NoSourcesError, ShannonClient
from shannon_search.testing import Reply


def help_desk(question):
    """The application under test."""
    try:
        return ShannonClient(on_no_sources="raise").search(question).to_markdown()
    except NoSourcesError:
        return "I cannot look that up right now."


def test_an_answer_links_to_its_source(shannon_emulator):
    shannon_emulator.script(
        Reply("We open at nine [1].", sources=[{"title": "Hours", "url": "https://shop.example"}])
    )
    assert "We open at nine [[1]](https://shop.example)." in help_desk("When do you open?")
    assert shannon_emulator.searches == 1


def test_a_spent_allowance_is_not_passed_off_as_an_answer(shannon_emulator):
    shannon_emulator.daily_searches = 0
    assert help_desk("How do bees dance?") == "I cannot look that up right now."

"""A batch that stops when the allowance is spent. The API would go on answering, without searching."""

from service import use_key_or_emulator

from shannon_search import NoSourcesError, SearchLimitError, ShannonClient

if emulator := use_key_or_emulator():
    emulator.daily_searches = 1

QUESTIONS = [
    "How do bees dance?",
    "How is green tea brewed?",
    "When did the Lisbon bridge open?",
    "What is the weather in Lisbon?",
    "How do bees dance?",
]

# With store_url="sqlite:///searches.db", the limits and the cache would also hold for the next run.
client = ShannonClient(on_no_sources="raise", max_empty_searches=2, max_searches_per_day=20, cache_ttl=3600)
for question in QUESTIONS:
    print(">", question)
    try:
        answer = client.search(question)
    except NoSourcesError as error:
        print("Not backed by any search:", error.answer.text)
    except SearchLimitError as error:
        print("Not sent:", error)
    else:
        print("From the cache:" if answer.cached else "Searched:", answer.text)

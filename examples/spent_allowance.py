"""What to do when the allowance is spent. The API then answers all the same, without searching."""

from service import use_key_or_emulator

from shannon_search import NoSourcesError, SearchLimitError, ShannonClient

if emulator := use_key_or_emulator():
    emulator.daily_searches = 1

client = ShannonClient(on_no_sources="raise", max_searches_per_day=20, cache_ttl=3600)
for question in ("How do bees dance?", "How is green tea brewed?", "How do bees dance?"):
    print(">", question)
    try:
        answer = client.search(question)
    except NoSourcesError as error:
        print("Not backed by any search:", error.answer.text)
    except SearchLimitError as error:
        print(f"Our own cap is reached; try again at {error.resets_at:%H:%M} UTC.")
    else:
        print("From the cache:" if answer.cached else "Searched:", answer.text)

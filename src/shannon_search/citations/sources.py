"""Sources as users give them, and which of them are the same."""

from collections.abc import Iterable, Mapping
from typing import Any

from shannon_search.answer import Source
from shannon_search.citations.urls import page_key

GivenSource = Source | Mapping[str, Any]

_GIVEN_FIELDS = ("title", "url", "key", "text", "page")


def identity(source: Source) -> tuple[str, str]:
    """Return what is equal for two sources that are the same one: their key, or else their page."""
    return ("key", source.key) if source.key else ("url", page_key(source.url))


def drop_text(source: Source) -> Source:
    """Return the source without its `text`, which may be private."""
    return source.model_copy(update={"text": None}) if source.text else source


def parse_source(given: GivenSource, position: int, *, keep_number: bool = False) -> Source:
    """Return a source, or raise if nothing says which one it is.

    Its number is its position, unless `keep_number` is set and it has a `number` or an `index`.
    """
    if not isinstance(given, Source | Mapping):
        raise ValueError(
            f"Source {position} is a {type(given).__name__}. "
            "Give a list of Sources, or of dicts with a 'url', a 'key' or a 'text'."
        )
    values = {name: value for name, value in dict(given).items() if value is not None}
    fields = {name: values[name] for name in _GIVEN_FIELDS if name in values}
    if not (fields.get("url") or fields.get("key", "") != "" or str(fields.get("text", "")).strip()):
        # The values stay out of the message, since one may be private text under another name.
        raise ValueError(
            f"Source {position} ({fields.get('title') or 'untitled'!r:.80}) has no 'url', 'key' or 'text'. "
            f"Its fields are {list(dict(given))!r:.200}."
        )
    number = values.get("number", values.get("index", position)) if keep_number else position
    return Source(number=number, **fields)


def parse_numbered_sources(sources: Iterable[GivenSource]) -> list[Source]:
    """Return the sources of `Answer.from_text`, one for each number."""
    return merge_by_number(
        given if isinstance(given, Source) else parse_source(given, position, keep_number=True)
        for position, given in enumerate(sources, 1)
    )


def merge_by_number(sources: Iterable[Source]) -> list[Source]:
    """Return the first source of each number. Where that came as several passages, it has all their texts."""
    groups: dict[int, list[Source]] = {}
    for source in sources:
        groups.setdefault(source.number, []).append(source)
    return [group[0] if len(group) == 1 else _merge(group) for group in groups.values()]


def _merge(group: list[Source]) -> Source:
    first = group[0]
    for other in group:
        if identity(other) != identity(first):
            raise ValueError(
                f"Two sources have the number {first.number}: {first.key or first.url} and "
                f"{other.key or other.url}. A Bibliography gives the sources of several searches "
                "one numbering."
            )
    texts = dict.fromkeys(source.text for source in group if source.text)
    page = first.page if all(source.page == first.page for source in group) else None
    return first.model_copy(update={"text": "\n\n".join(texts) or None, "page": page})

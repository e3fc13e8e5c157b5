"""`Answer`, `Source` and `Citation`: the vocabulary that every other module speaks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from hashlib import blake2b
from operator import is_, not_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, model_validator

from shannon_search.pickles import fill_new_fields

SearchStatus = Literal["off", "found", "no_sources"]
Verdict = Literal["supported", "not_found", "unchecked"]
ListedSources = Literal["all", "cited", "none"]


def well_formed(text: str) -> str:
    """Replace lone surrogates, which a JSON reply can spell but UTF-8 cannot hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


_Text = Annotated[str, PlainSerializer(well_formed, when_used="json")]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        fill_new_fields(self)


class Source(_Frozen):
    """What the model was given, cited or not: a search result, or a passage of a private document.

    A source is its `key` if it has one, and otherwise its page. It needs a `url`, a `key` or a `text`.
    One with only a `text` gets a key made from that. Passages that share a URL and have no keys are one
    source, with their texts joined.
    """

    number: int
    """The `n` of the marker `[n]`. It is the API's `index`, a key on which LangChain merges list items."""
    title: _Text = ""
    """The title of the page or document; empty if it has none."""
    url: _Text = ""
    """The page's address, as sent; empty for a source that is not on the web."""
    cited: bool = False
    """Whether some citation names this source."""
    key: _Text | None = Field(default=None, exclude_if=not_, coerce_numbers_to_str=True)
    """Your name for the source, such as `"handbook.pdf:3"`. Without it or a URL, one is made from `text`."""
    text: _Text | None = Field(default=None, exclude_if=not_, repr=False)
    """The source's own words. A verifier reads them in place of the page, and no view shows them."""
    page: _Text | None = Field(default=None, exclude_if=not_, coerce_numbers_to_str=True)
    """Where in the document the source is, such as `"3"` or `"iv"`."""

    @model_validator(mode="before")
    @classmethod
    def _require_identity(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or fields.get("url") or fields.get("key") not in (None, ""):
            return fields
        if text := fields.get("text"):
            return {**fields, "key": blake2b(well_formed(str(text)).encode(), digest_size=16).hexdigest()}
        # The API can send an empty URL, and that answer must not be lost.
        if "url" not in fields:
            raise ValueError(f"The source {fields.get('title', '')!r} has no url, key or text.")
        return fields


class Citation(_Frozen):
    """One place in the text that names one source. The marker `[1, 2]` gives two."""

    number: int
    """The number of the source."""
    url: _Text
    """The source's address; empty if it is not on the web."""
    title: _Text
    """The source's title."""
    start_index: int
    """Where the marker starts: it is `text[start_index:end_index]`."""
    end_index: int
    """Where the marker ends."""
    claim: _Text
    """The sentence, list item or table row that holds or is closed by the marker, without markers."""
    claim_start: int
    """Where the claim starts: `text[claim_start:claim_end]` is the claim with its markers."""
    claim_end: int
    """Where the claim ends."""
    verdict: Verdict | None = None
    """Whether the claim is backed, in part at least by this source; None until a `Verifier` checks it."""
    quote: _Text | None = None
    """The source's own words that back the claim, or a part of it."""
    reason: _Text | None = None
    """One short sentence on why the verdict is not `"supported"`."""
    moved_from: list[int] | None = Field(default=None, exclude_if=partial(is_, None))
    """None unless a `Gate` made this citation. It then lists the numbers that it replaced, if any."""

    def __hash__(self) -> int:
        return hash((self.number, self.start_index, self.end_index))  # Pydantic's own fails on a list

    @property
    def quote_url(self) -> str:
        """The address that opens the page at `quote`, and highlights it.

        It is the plain `url` without a quote, for a PDF, and for a source that is not on the web.
        """
        from shannon_search.render.quote_links import link_to_quote

        return link_to_quote(self.url, self.quote)


class Claim(_Frozen):
    """A statement of an answer: a sentence, a list item or a table row."""

    text: _Text
    """What it says, without markers."""
    numbers: list[int] = Field(default_factory=list)
    """The sources that it cites, in text order. A number that names no source is not among them."""
    verdict: Verdict | None = None
    """The best verdict of its citations: `"supported"`, then `"unchecked"`, then `"not_found"`.

    None without a citation or a check.
    """
    start_index: int
    """Where it starts: `answer.text[start_index:end_index]` is the claim with its markers."""
    end_index: int
    """Where it ends."""


class Scores(_Frozen):
    """How well an answer is cited, after ALCE (Gao et al., 2023). What is unchecked is in neither share."""

    claims: int
    """How many claims the answer has: cited or not, checked or not."""
    unchecked: int
    """How many of them could not be checked."""
    recall: float | None
    """The share of claims, cited or not, that are supported; None if no claim counts."""
    precision: float | None
    """The share of citations that are supported; None if no citation counts."""


class Usage(_Frozen):
    """The tokens that a request was billed. Search results count as input."""

    input_tokens: int = 0
    """Tokens of the messages and the search results."""
    output_tokens: int = 0
    """Tokens that the model wrote."""
    total_tokens: int = 0
    """Both together."""
    cache_read_tokens: int = Field(default=0, exclude_if=not_)
    """The part of `input_tokens` that was read from the server's prompt cache."""
    cache_creation_tokens: int = Field(default=0, exclude_if=not_)
    """The part of `input_tokens` that was written to that cache."""
    reasoning_tokens: int = Field(default=0, exclude_if=not_)
    """The part of `output_tokens` that went into reasoning."""


class ToolCall(_Frozen):
    """The model's request to call one of the caller's functions."""

    id: _Text
    """What the function's result must refer to."""
    name: _Text
    """The function's name."""
    arguments: _Text
    """JSON text, unless the model failed to write JSON."""


class Answer(_Frozen):
    """A whole reply, with its sources and citations."""

    text: _Text
    """The answer exactly as sent, markers included."""
    sources: list[Source] = Field(default_factory=list)
    """Every result that the model was given."""
    citations: list[Citation] = Field(default_factory=list)
    """One for each marker and source number, in text order."""
    unresolved_numbers: list[int] = Field(default_factory=list)
    """Numbers in markers that name no source, in a reply that was to be searched."""
    search_status: SearchStatus = "off"
    """`"no_sources"` means that a search was asked for and the text was written without results."""
    model: _Text | None = None
    """The model that answered."""
    usage: Usage | None = None
    """The tokens billed, if the API reported them."""
    reasoning: _Text | None = None
    """The model's reasoning, which is never part of `text`."""
    tool_calls: list[ToolCall] = Field(default_factory=list)
    """The functions that the model wants called."""
    finish_reason: _Text | None = None
    """Why the model stopped: `"stop"`, `"length"`, `"tool_calls"` or another value of the API."""
    cached: bool = False
    """Whether this answer was paid for by another request, so that it cost no search and no tokens."""
    id: _Text | None = None
    """The server's name for the reply. Answers that differ in nothing else are equal."""

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        return {**vars(self), "id": None} == {**vars(other), "id": None}

    @property
    def claims(self) -> list[Claim]:
        """Every statement in text order, cited or not. It is worked out at each access, and is not stored.

        Unless they cite a source, headings, questions and lead-ins that end in a colon are no statements.
        Code, written references and a leading `<think>` block never are.
        """
        from shannon_search.citations.read.claims import claims_of

        return claims_of(self)

    @classmethod
    def from_text(cls, text: str, sources: Iterable[Source | Mapping[str, Any]]) -> Answer:
        """Find the citations in any text whose markers name `sources`, such as the output of a RAG chain.

        A range such as `[1-80]` is no marker if it is wider than 50 and than the list of sources. JSON is
        known also beside prose, and with comments, single quotes or bare keys.

        A line of written references is told from a statement by a sign: its source's address, host or exact
        title, or a heading such as "References". A line without one is a statement, so that it still cites.

        Args:
            text: The text, with markers such as `[1]`.
            sources: `Source`s, or dicts of their fields with at least a `url`, a `key` or a `text`. A
                dict's number is its `number`, or else its `index`, or else its position counted from 1.

        Raises:
            ValueError: A dict has none of the three, or two sources have one number.

        Example:
            ```python
            from shannon_search import Answer

            pages = [{"url": "https://a.example/"}, {"url": "https://b.example/", "title": "Bees"}]
            answer = Answer.from_text("Bees dance [2]. They also sing.", pages)
            assert answer.compact().text == "Bees dance [1]. They also sing."
            assert answer.uncited_claims() == ["They also sing."]
            ```
        """
        from shannon_search.citations.read.resolve import for_text
        from shannon_search.citations.sources import parse_numbered_sources

        listed = parse_numbered_sources(sources)
        return for_text(
            cls(text=text, sources=listed, search_status="found" if listed else "no_sources"), text
        )

    def compact(self) -> Answer:
        """Return the answer with only the sources that it cites, numbered from 1 in the order of first use.

        Text, spans and verdicts stay in step. A number that named no source becomes `[7?]`, since it could
        otherwise come to name one.
        """
        from shannon_search.citations.rewrite.pipeline import compact

        return compact(self)

    def uncited_claims(self) -> list[str]:
        """Return the text of each of the `claims` that cites no source."""
        return [claim.text for claim in self.claims if not claim.numbers]

    def scores(self) -> Scores:
        """Return the citation recall and precision of an answer that a `Verifier` or a `Gate` has checked.

        Raises:
            ValueError: A citation has no verdict.
        """
        from shannon_search.citations.grading import score_answer

        return score_answer(self)

    def to_markdown(self, sources: ListedSources = "all") -> str:
        """Return the text with each marker as a link, then the list of sources and any verdicts.

        Raw HTML is escaped, an image becomes a link, and only http and https are linked. A leading `<think>`
        block is left out. So are the model's own references, except those that match no source.

        Markdown is read as its writer meant it: a single `~` strikes nothing out, and bold works beside
        Chinese punctuation. Formulas stay for your renderer. But if some code holds a tag or a link, each `$`
        is escaped, since a formula could swallow that code's backticks.

        Shown as plain text are code that holds a run of 32 backticks, and an answer that is nested more
        than 50 deep or whose tables have some 5,000 more cells than it has characters.

        Args:
            sources: Which sources to list: `"all"`, the `"cited"` ones, or `"none"`.
        """
        from shannon_search.render.markdown import to_markdown

        return to_markdown(self, sources)

    def to_html(self, sources: ListedSources = "all") -> str:
        """Return `to_markdown` as an HTML fragment that is safe to put in a page.

        Each block follows the direction of its own script. Formulas are shown as they were written.
        """
        from shannon_search.render.html import to_html

        return to_html(self, sources)

    def _repr_html_(self) -> str:
        return self.to_html()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

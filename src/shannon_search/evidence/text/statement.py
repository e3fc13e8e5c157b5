"""A claim from a Markdown answer, as plain text and terms."""

import re

import pyromark

from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.terms import terms_of

_MARKER = re.compile(r" ?\[\d{1,3}\](?![(:])")
_CLAUSE_BREAK = re.compile(r"(,? (?:and|but|while|whereas) |[,;.] |[，；。])")
_LABEL = re.compile(r"\*\*[^*]{1,60}(:\*\*|\*\*:)")


class Statement:
    """What a claim says, without its formatting and its links' addresses."""

    def __init__(self, markdown: str) -> None:
        # In a label such as "**Key Facts:**", a capital letter does not make a name.
        label = _LABEL.match(markdown)
        labelled = {term.key for term in terms_of(label[0])} if label else set()
        self.text = _plain(_MARKER.sub("", markdown))
        parsed = Page(self.text)
        self.sentences = [
            [
                term._replace(certain=False) if term.kind == "name" and term.key in labelled else term
                for term in parsed.terms(index)
            ]
            for index in range(len(parsed.spans))
        ]
        self.terms = [term for sentence in self.sentences for term in sentence]
        self.keys = {term.key for term in self.terms}

    def clauses(self) -> list["Statement"]:
        """Return the parts between commas and conjunctions, except a lone word or a list of names."""
        pieces = _CLAUSE_BREAK.split(self.text)
        if pieces[1:2] == [", "]:  # what stands before the first comma often only names the subject
            pieces[:3] = ["".join(pieces[:3])]
        clauses = map(Statement, pieces[::2] if len(pieces) > 1 else [])
        return [it for it in clauses if len(it.terms) > 1 and any(term.kind == "word" for term in it.terms)]


def _plain(markdown: str) -> str:
    pieces = []
    for event in pyromark.events(markdown.encode("utf-8", "replace").decode()):
        match event:
            case {"Text": str(text)} | {"Code": str(text)} | {"Html": str(text)}:
                pieces.append(text)
            case {"Start": {"List": int(number)}}:  # "1966. " opens a list
                pieces.append(f"{number}. " if number > 99 else "")
            case (
                "SoftBreak" | "HardBreak" | {"InlineHtml": _} | {"End": "Paragraph" | "Item" | {"Heading": _}}
            ):
                pieces.append(" ")
    return " ".join("".join(pieces).split())

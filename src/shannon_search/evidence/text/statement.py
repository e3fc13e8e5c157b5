"""A claim from a Markdown answer, as plain text and terms."""

import re

import pyromark

from shannon_search.evidence.text.ranking import sentences_of

_MARKER = re.compile(r" ?\[\d{1,3}\](?![(:])")
_LABEL = re.compile(r"\*\*[^*]{1,60}(:\*\*|\*\*:)")


class Statement:
    """What a claim says, without its formatting and its links' addresses."""

    def __init__(self, markdown: str) -> None:
        # In a label such as "**Key Facts:**", a capital letter does not make a name.
        label = _LABEL.match(markdown)
        labelled = {key for part in sentences_of(label[0]) for key in part.keys} if label else set()
        self.text = _plain(_MARKER.sub("", markdown))
        self.sentences = [
            [
                term._replace(certain=False) if term.kind == "name" and term.key in labelled else term
                for term in sentence.terms
            ]
            for sentence in sentences_of(self.text)
        ]
        self.terms = [term for sentence in self.sentences for term in sentence]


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

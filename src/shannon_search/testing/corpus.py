"""The emulator's stand-in for the web: a folder of documents, ranked by SQLite's full-text search."""

import re
import sqlite3
import unicodedata
from dataclasses import dataclass
from html import escape
from pathlib import Path

import sentencex

from shannon_search.decoding import decode_text
from shannon_search.forks import lock_that_forks_wait_for

SUFFIXES = (".md", ".markdown", ".txt")
MAX_FILE_BYTES = 10 * 2**20
MAX_RESULTS = 5

_in_sqlite = lock_that_forks_wait_for()

_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a about an and any are as at be by can did do does for from has have how i in is it its me my "
        "of on or s tell that the their there this to was we were what when where which who why will with "
        "you your",
    )
)
_COLUMNS = "words, page UNINDEXED, text UNINDEXED, tokenize=porter"
_LINE_START = re.compile(r"(?:#{1,6}|[-*+•>]|\d+[.)])\s+")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def keywords(text: str) -> list[str]:
    """Return the words of `text` without stop words. In scripts without spaces, each character is one."""
    return [
        word
        for word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
        if word not in _STOP_WORDS
    ]


def sentences_of(paragraph: str) -> list[str]:
    """Split one paragraph."""
    paragraph = paragraph.encode(errors="replace").decode()
    return [sentence.strip() for sentence in sentencex.segment("en", paragraph) if sentence.strip()]


@dataclass(frozen=True)
class Page:
    """One document."""

    name: str
    title: str
    paragraphs: list[str]

    def html(self) -> str:
        """Return the page as a site would serve it, between a menu and a footer."""
        title = escape(self.title)
        body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in self.paragraphs)
        return (
            f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title></head><body>'
            f'<nav><a href="/">Home</a></nav><main><article><h1>{title}</h1>{body}</article></main>'
            "<footer>Served by the shannon-search emulator.</footer></body></html>"
        )


def read_page(path: Path, name: str) -> Page:
    """Read a text or Markdown file. Its first heading, or else its name, is its title."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MiB")
    lines = unicodedata.normalize("NFC", decode_text(path.read_bytes(), "it")).splitlines()
    title = None
    paragraphs = [""]
    for line in _FRONT_MATTER.sub("", "\n".join(" ".join(line.split()) for line in lines)).split("\n"):
        start = _LINE_START.match(line)
        words = line[start.end() :] if start else line.strip("=-`~") and line
        if start and line.startswith("#"):
            title, words = title or words, ""
        if start or not words:
            paragraphs.append(words)
        else:
            paragraphs[-1] += " " + words
    return Page(name, title or path.stem, [paragraph.strip() for paragraph in paragraphs if paragraph])


class Corpus:
    """The documents of a folder and its subfolders."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise ValueError(f"{folder} is not a folder.")
        self.pages: dict[str, Page] = {}
        self.unreadable: list[str] = []
        for path in sorted(folder.rglob("*")):
            relative = path.relative_to(folder)
            hidden = any(part.startswith(".") for part in relative.parts)
            if path.suffix.lower() in SUFFIXES and not hidden and not path.is_dir():
                try:
                    self.pages[relative.as_posix()] = read_page(path, relative.as_posix())
                except (OSError, ValueError) as error:
                    self.unreadable.append(f"{path} cannot be read: {getattr(error, 'strerror', error)}.")
        if not self.pages:
            raise ValueError(
                " ".join([f"{folder} has no readable {', '.join(SUFFIXES)} file.", *self.unreadable])
            )

        with _in_sqlite:
            self._build_index()

    def _build_index(self) -> None:
        self._index = sqlite3.connect(":memory:", check_same_thread=False)
        for table in ("pages", "sentences"):
            self._index.execute(f"CREATE VIRTUAL TABLE {table} USING fts5({_COLUMNS})")
        for name, page in self.pages.items():
            self._add("pages", name, [" ".join([page.title, *page.paragraphs])])
            self._add(
                "sentences", name, [each for paragraph in page.paragraphs for each in sentences_of(paragraph)]
            )

    def _add(self, table: str, name: str, texts: list[str]) -> None:
        rows = [(" ".join(keywords(text)), name.encode(errors="surrogateescape"), text) for text in texts]
        self._index.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows)

    def search(self, query: str) -> list[tuple[Page, list[str]]]:
        """Return the best pages, each with its sentences that match, best first."""
        match = " OR ".join(f'"{word}"' for word in list(dict.fromkeys(keywords(query)))[:200])
        if not match:
            return []
        with _in_sqlite:
            names = self._index.execute(
                "SELECT page FROM pages(?) ORDER BY rank LIMIT ?", (match, MAX_RESULTS)
            )
            best = "SELECT text FROM sentences(?) WHERE page = ? ORDER BY rank LIMIT 2"
            return [
                (
                    self.pages[name.decode(errors="surrogateescape")],
                    [text for (text,) in self._index.execute(best, (match, name))],
                )
                for (name,) in names.fetchall()
            ]

    def close(self) -> None:
        """Free the index."""
        with _in_sqlite:
            self._index.close()

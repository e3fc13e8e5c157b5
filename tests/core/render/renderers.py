"""Markdown renderers other than ours, set to let raw HTML and every address through."""

import json
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import cmarkgfm
from markdown_it import MarkdownIt

WITH_TABLES = MarkdownIt("commonmark").enable(["table", "strikethrough"])
MARKDOWN_IT = WITH_TABLES, MarkdownIt("commonmark")
for parser in MARKDOWN_IT:
    parser.validateLink = lambda url: True

NPM_PACKAGES = Path(__file__).parents[3] / ".venv-micromark"
MICROMARK = """
import { json } from "node:stream/consumers";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { math } from "micromark-extension-math";

const raw = { allowDangerousHtml: true, allowDangerousProtocol: true };
const withGfm = { ...raw, extensions: [gfm()], htmlExtensions: [gfmHtml()] };
const withFormulas = { ...withGfm, extensions: [gfm(), math()] };
const texts = await json(process.stdin);
const render = (text) => [raw, withGfm, withFormulas].map((options) => micromark(text, options));
console.log(JSON.stringify(texts.map(render)));
"""


def markdown_it(texts):
    """Return each text's HTML with tables and without."""
    return [[parser.render(text) for parser in MARKDOWN_IT] for text in texts]


def cmark_gfm(texts):
    """Return each text's HTML without GitHub's extensions and with them."""
    unsafe, footnotes = cmarkgfm.Options.CMARK_OPT_UNSAFE, cmarkgfm.Options.CMARK_OPT_FOOTNOTES
    extensions = ["table", "autolink", "strikethrough", "tasklist"]
    return [
        [
            cmarkgfm.markdown_to_html(text, unsafe),
            cmarkgfm.markdown_to_html_with_extensions(text, unsafe | footnotes, extensions),
        ]
        for text in texts
    ]


def micromark(texts):
    """Return each text's HTML without GFM, with it, and with `$` formulas too."""
    assert NPM_PACKAGES.is_dir(), "Run `make test-micromark`, which installs micromark."
    node = ["node", "--input-type=module", "--eval", MICROMARK]
    return json.loads(subprocess.check_output(node, input=json.dumps(texts).encode(), cwd=NPM_PACKAGES))


class Page(HTMLParser):
    """What a piece of HTML holds."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.links, self.code, self.text = set(), set(), [], [], ""
        self._open = set()
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self._open.add(tag)
        self.attributes.update(name for name, _ in attrs)
        if tag == "a":
            self.links.append(("", dict(attrs).get("href")))
        elif tag == "code":
            self.code.append("")

    def handle_endtag(self, tag):
        self._open.discard(tag)

    def handle_data(self, data):
        self.text += data
        if "a" in self._open:
            self.links[-1] = (self.links[-1][0] + data, self.links[-1][1])
        if "code" in self._open:
            self.code[-1] += data

    def handle_comment(self, data):
        self.tags.add("!--")

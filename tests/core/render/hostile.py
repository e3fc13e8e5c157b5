"""Random answers that try to get a tag, an image or a script's address past a Markdown renderer."""

from shannon_search import Answer, Source

PAYLOADS = [
    "<img src=x onerror=y>",
    "<script>",
    "<!-- x -->",
    "![i](http://e.example/p.png)",
    "[a](javascript:x)",
    "<javascript:x>",
    "]: <img src=x>",
    "]: javascript:x",
]
ADDRESSES = ["www.a.example/", "WWW.a.example/", "http://a.example/", "HTTPS://a.example", "a@b.example"]
SIGNS = [
    *"[]()!\\`<>*_~&$|:^#\"'.-=a1é中 \t\n\r",
    "  ",
    "\n\n",
    "\r\n",
    "  \n",
    "\\\\",
    "\\|",
    "\\\\|",
    "**",
    "$$",
]
SIGNS += [
    "\ufeff",
    "\xa0",
    "\u2028",
    "\u3000",
    "\x0c",
    "\x1b",
    "&#96;",
    "&lt;",
    "<br>",
    "![",
    "](",
    "[^",
    "[^a]",
]
SIGNS += ["[a]", "[1]", "[2]", "[7]", "【2】", "[1, 2]", "\\(", "\\)", "~~~", "```", "[" * 25, "[ ] "]
WHOLE_LINES = [
    "~~~",
    "```",
    "``` [1]",
    "$$",
    "---",
    "===",
    "-|-",
    "|-|",
    "-",
    "",
    "Sources:",
    "[1]: http://a.example",
]
PREFIXES = ["- ", "* ", "1. ", "2. ", "10) ", "> ", ">", "  ", "    ", "\t", "-\t"]
RUN_LENGTHS = [1, 1, 1, 2, 2, 3, 4, 15, 16, 31, 32, 79, 80, 81, 254, 255, 256, 1000]


def noise(random, most=4):
    kinds = random.choices([SIGNS, PAYLOADS, ADDRESSES], [6, 2, 1], k=random.randint(0, most))
    return "".join(map(random.choice, kinds))


def backticks(random):
    return "`" * random.choice(RUN_LENGTHS)


def code_span(random):
    inner_run = f" {backticks(random)} " if random.random() < 0.2 else ""
    fence = random.choice(["`", "`", "``", "```"])
    return f"{fence}{noise(random, 2)}{inner_run}{random.choice(['', ' '])}{random.choice(PAYLOADS)}{fence}"


def link(random):
    label = random.choice([noise, code_span])(random)
    return f"{random.choice(['', '', '!'])}[{noise(random, 1)}{label}](http://l.example/{noise(random, 1)})"


def phrase(random):
    kinds = random.choices([noise, code_span, link], [4, 3, 1], k=random.randint(1, 4))
    return "".join(kind(random) for kind in kinds)


def paragraph(random):
    return [phrase(random) for _ in range(random.randint(1, 2))]


def odd_line(random):
    return [noise(random, 1) + random.choice(WHOLE_LINES)]


def heading(random):
    return [f"# {phrase(random)}"]


def table(random):
    return [f"| {phrase(random)} | a |", "|-|-|", f"| {phrase(random)} | {phrase(random)}"]


def json_data(random):
    return [f'{{"a": "{phrase(random)}"}}']


def code_block(random):
    fence = random.choice(["~~~", "~~~~", "```", "````"])
    inside = [backticks(random), random.choice(WHOLE_LINES), noise(random)]
    return [fence + noise(random, 1), *random.sample(inside, 2), random.choice(PAYLOADS), fence]


def blocks(random, depth=0):
    lines = []
    for _ in range(random.randint(1, 3 if depth < 2 else 1)):
        if depth < 4 and random.random() < 0.35:
            prefix = random.choice(PREFIXES) * random.choices([1, 2, 12, 110], [80, 16, 3, 1])[0]
            indent = prefix if ">" in prefix else " " * len(prefix)
            first, *rest = blocks(random, depth + 1)
            lines += [prefix + first, *(indent * (random.random() < 0.95) + line for line in rest)]
        else:
            kinds = [paragraph, code_block, odd_line, table, heading, json_data]
            lines += random.choices(kinds, [5, 4, 3, 2, 1, 1])[0](random)
        lines += [""] * (random.random() < 0.4)
    return lines


def hostile_answer(random):
    """Return an answer whose text, titles, URLs, pages, claims, quotes and reasons are all hostile."""
    sources = [
        Source(number=1, title=phrase(random), url=f"https://site.example/{noise(random)}"),
        Source(
            number=2,
            title=random.choice(["", phrase(random)]),
            url=random.choice(["", phrase(random)]),
            key=f"k{noise(random)}",
            page=noise(random),
        ),
    ]
    answer = Answer.from_text("\n".join(blocks(random)) + random.choice(["", "\n\nSo [1][2]."]), sources)
    checked = [
        citation.model_copy(
            update={"verdict": "not_found", **{name: phrase(random) for name in ("claim", "quote", "reason")}}
        )
        for citation in answer.citations[:2]
    ]
    return answer.model_copy(update={"citations": checked + answer.citations[2:]})

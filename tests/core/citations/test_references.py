import pytest

from shannon_search import Answer

LISTS = [
    "[1] https://site1.example/ - A page\n[2] https://site2.example/ - Another.",
    "## Sources\n\n[1] A page. https://site1.example/\n\n[2] Another (https://site2.example/).",
    "**References:**\n- [1] Smith, J. Bridges. 2020.\n- [2] wikipedia.org",
    "参考文献：\n【1】标题 https://site1.example/\n【2】标题。https://site2.example/",
    "Lähteet:\n* **[1]** [A page](https://site1.example/)\n* **[2]** <https://site2.example/>",
    "[1] Title 1\n[2] Title 2 - Wikipedia",
    "[1] site1.example\n[2] www.site2.example | Another",
    "[1] Smith, J. Bridges. Available at https://site1.example/.\n[2] Title 2. Wikipedia.",
    "[1] 标题 - https://site1.example/ 是的。\n[2] how to brew tea - https://site2.example/.",
    "**Sources:** [1] https://site1.example/ [2] https://site2.example/",
    "[1] A page\n    https://site1.example/\n[2] Another\n    URL: https://site2.example/",
    "[1]: https://site1.example/\n[2]: <https://site2.example/> 'Another'",
    "[^1]: A page, https://site1.example/\n[^2]: Title 2",
    "### Sources\n1. [A page](https://site1.example/)\n2. Title 2",
    "Sources:\n- Title 1 [1]\n- Another, https://site2.example/ [2]",
    "Sources: \n[Source 1] https://site1.example/?utm_source=x\n[Source 2] www.site2.example",
    "Sources:\n[1] Wikipedia - Title 1\n[2] site2.example | Another",
    "Zdroje informací:\n1. [Title 1](https://site1.example/)\n2. https://site2.example/",
    "[1] https://site1.example/\n[2] Facts of the river, see https://site2.example/.",
    "Sources:\n\n[1] [A page](https://site1.example/)\n\n[2] [Another](https://site2.example/) is short.",
    "Source 1: https://site1.example/\nSource 2: Another - https://site2.example/",
    "- **Source 1:** Title 1\n- **Source 2**: https://site2.example/ (Another)",
    "来源1：https://site1.example/\n来源2：https://site2.example/",
    "Sources: [1] Title 1, [2] Another title",
    "**Sources:** [1] Title 1; [2] Title 2.",
    "Sources:\n[1] Title 1, [2] Title 2",
    "(1) https://site1.example/\n(2) Title 2, https://site2.example/",
    "[[1]](https://site1.example/) A page\n[[2]](https://site2.example/)",
    "1. https://site1.example/ - other words\n2. https://site2.example/ - More words.",
    "| No. | Page |\n|---|---|\n| [1] | https://site1.example/ |\n| [2] | https://site2.example/ |",
]


@pytest.fixture(params=LISTS)
def report(request, written):
    return written(f"It is old [2].\n\n{request.param}\n\nIt is red [3].")


def test_an_entry_is_no_claim_and_the_prose_after_it_is_read(report):
    assert [each.claim for each in report.citations] == ["It is old.", "It is red."]
    assert [source.cited for source in report.sources] == [False, True, True]
    assert report.uncited_claims() == []


def test_our_list_is_shown_in_place_of_the_written_one(report, written):
    assert report.to_markdown() == written("It is old [2].\n\nIt is red [3].").to_markdown()


def test_a_list_is_renumbered_with_the_text(written, after_ten):
    text = (
        "Old [{1}], see [the docs][{0}].\n\nSources:\n[{0}] Title 1\n[{2}] A book\n\n"
        "[{0}]: https://site1.example/\n\nReferences\n\n{1}. https://site2.example/"
    )
    answer = written(text.format(1, 2, 12))
    assert answer.unresolved_numbers == []
    assert after_ten(answer).text == text.format(11, 12, "12?")


def test_compact_leaves_only_the_entries_of_cited_sources(written):
    answer = written(
        "Old [3], see [the docs][1].\n\n[1]: https://site1.example/\n[3]: https://site3.example/"
    )
    assert answer.compact().text == (
        "Old [1], see [the docs](https://site1.example/).\n\n[1]: https://site3.example/"
    )


def test_an_entry_that_matches_no_source_stays_as_text(written):
    answer = written("Old [1].\n\nSources:\n[1] Title 1\n[2] https://other.example/\n[9] A <b>book</b>")
    assert answer.to_markdown(sources="none") == (
        "Old [[1]](https://site1.example/).\n\nSources:\n[2] https://other.example/\n[9] A &lt;b>book&lt;/b>"
    )


@pytest.mark.parametrize("ending", ["", " (2020)", " - Wikipedia", ", p. 3"])
@pytest.mark.parametrize("source", [{"url": "https://fi.wikipedia.org/wiki/Silta"}, {"key": "silta.pdf:3"}])
def test_an_entry_with_its_sources_title_needs_no_heading_that_we_know(source, ending):
    text = f"Se on vanha [1].\n\nLähteet:\n[1] Lissabonin sillan historia{ending}"
    answer = Answer.from_text(text, [{"title": "Lissabonin sillan historia", **source}])
    assert [each.text for each in answer.claims] == ["Se on vanha."]


@pytest.mark.parametrize(
    "entries",
    [
        "Source {}: https://site1.example/\nSource {}: https://site2.example/",
        "Sources: [{}] Title 1, [{}] Title 2",
        "({}) https://site1.example/\n({}) https://site2.example/",
        "- [[{}]](https://site1.example/)\n- [[{}]](https://site2.example/)",
        "{}. https://site1.example/ - A page\n{}. https://site2.example/ - Another",
        "[{}] A page - https://other.example/\n[{}] Another - https://more.example/",
    ],
)
def test_labels_of_any_form_are_renumbered(written, after_ten, entries):
    answer = written(f"Old [1].\n\n{entries.format(1, 2)}")
    assert len(answer.citations) == 1
    assert after_ten(answer).text == f"Old [11].\n\n{entries.format(11, 12)}"


@pytest.mark.parametrize(
    "line",
    [
        "Source 1: the bridge opened in 1966",
        "(1) Book at https://site1.example/",
        "1. [Title 1](https://site1.example/) - the cheapest tickets",
        "[[1]](https://site1.example/) The bridge opened in 1966.",
    ],
)
def test_a_numbered_statement_is_still_shown(written, line):
    assert written(f"Old [2].\n\n{line}").to_markdown("none").count("\n\n") == 1


@pytest.mark.parametrize(
    "entry",
    [
        "Smith, J. Bridges of Europe. Oxford, 2020.",
        "Smith, J. (2020). Bridges of Europe.",
        "J. R. Smith, “Bridges of Europe,” Spans, vol. 2, 2020.",
        "Иванов, И. Мосты Европы. Москва, 2020.",
        "张三. 欧洲的桥[M]. 北京: 科学出版社, 2020.",
    ],
)
def test_an_entry_with_neither_address_nor_exact_title_needs_a_heading(written, entry):
    assert [each.number for each in written(f"Old [2].\n\nReferences\n\n[1] {entry}").citations] == [2]
    assert [each.number for each in written(f"Old [2].\n\n[1] {entry}").citations] == [2, 1]


def test_a_numbered_list_that_says_something_about_its_pages_is_prose(written, after_ten):
    items = "1. [Title 1](https://site1.example/) has the cheapest tickets\n2. https://site3.example/"
    assert after_ten(written(f"Book early [2]:\n\n{items}")).text == f"Book early [12]:\n\n{items}"


@pytest.mark.parametrize(
    "text",
    [
        "[1] Smith, J. argues that it opened on May 6, 1966.\n[2] It is red (site2.example).",
        "[1] Smith et al. found it in May, 1966.\n[2] J. Smith, who built it, left on May 6, 1966.",
        "[1] says it opened.\n[2] says it did not.",
        "Findings:\n- [1] The bridge opened in 1966.\n- [2] It is red.",
        "Findings:\n- [1] The bridge opened in 1966\n- [2] It is red",
        "[1] reports that https://a.example is down.\n[2] Tickets are sold at https://a.example.",
        "## Sources\n1. Coal gives a third [1]\n2. Gas gives a fifth [2]",
        "## Sources\n[1] says it opened.\n[2] says it did not.",
        "Sources:\n[3] Title 3\n\n[1] Reports say that it opened.\n\n[2] 指出桥很长。",
        "Key findings:\n- [1] The bridge opened in 1966\n- [2] It carries 150,000 cars a day",
        "## Timeline\n- [1] Opened in 1966\n- [2] Rail deck added in 1999",
        "要点：\n- [1] 大桥于1966年通车\n- [2] 每天有15万辆车通过",
        "[1] Tickets cost 5 euros, see https://tickets.example/\n[2] 票价见https://tickets.example/",
        "[1] [Tickets](https://a.example/) cost 5 euros\n[2] Trains are free (https://b.example/)",
        "Sources: [1] says it opened, [2] says it did not",
        "[1] 报道称桥已关闭。\n[2] 指出桥很长。",
    ],
)
@pytest.mark.parametrize("above", ["", "Old [1]. Red [2].\n\n"])
def test_statements_that_look_like_a_list_keep_their_citations(written, above, text):
    citations = written(above + text).citations
    assert [each.number for each in citations if each.start_index >= len(above)] == [1, 2]


def test_a_line_of_sources_that_nothing_else_cites_keeps_its_citations(written):
    assert [each.number for each in written("Old.\nSources: [1] A paper, [2] A book").citations] == [1, 2]

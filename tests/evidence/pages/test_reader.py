import asyncio
import copy
import gzip
import io
import multiprocessing
import pickle
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pypdf
import pytest
import trafilatura
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from shannon_search.evidence import PageReader

ARTICLE = """<!doctype html><html><head><title>Bridge</title><script>var tracker = 1</script></head><body>
<nav><a href="/">Home</a> <a href="/shop">Shop</a></nav>
<article><h1>The bridge</h1><p>The bridge opened in 1966.</p><p>Trains &amp; cars cross it.</p></article>
<footer>All rights reserved</footer></body></html>"""


def pdf_of(*texts, password=None):
    def dictionary(**entries):
        return DictionaryObject({NameObject(f"/{name}"): value for name, value in entries.items()})

    writer = pypdf.PdfWriter()
    font = dictionary(
        Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica")
    )
    for text in texts:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = dictionary(Font=dictionary(F1=font))
        content = DecodedStreamObject()
        content.set_data(f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-256")
    file = io.BytesIO()
    writer.write(file)
    return file.getvalue()


@pytest.fixture(params=["sync", "async"])
def read(request):
    def read(urls, **options):
        reader = PageReader(**{"allow_private": True, **options})
        return reader.read(urls) if request.param == "sync" else asyncio.run(reader.aread(urls))

    return read


class TestText:
    @pytest.mark.parametrize("content_type", ["text/html", "application/xhtml+xml", None])
    def test_html_gives_its_main_text_without_menus_or_footers(self, site, read, content_type):
        url = site.page("/", ARTICLE, content_type)
        assert read([url]) == {url: "The bridge\nThe bridge opened in 1966.\nTrains & cars cross it."}

    @pytest.mark.parametrize(
        "html",
        [
            "<p>It opened.</p>",
            '<?xml version="1.0" encoding="utf-8"?>\n<html><body><p>It opened.</p></body></html>',
        ],
    )
    def test_html_needs_no_doctype(self, site, reader, html):
        url = site.page("/", html, "text/html")
        assert reader.read([url]) == {url: "It opened."}

    def test_plain_text_is_kept_as_it_is(self, site, reader):
        url = site.page("/", "if a <b> c:\n    &amp; 橋")
        assert reader.read([url]) == {url: "if a <b> c:\n    &amp; 橋"}

    @pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream"])
    def test_a_pdf_gives_the_text_of_all_its_pages(self, site, reader, content_type):
        url = site.page("/", pdf_of("It opened.", "It is red."), content_type)
        assert reader.read([url]) == {url: "It opened.\nIt is red."}

    @pytest.mark.parametrize(
        ("body", "content_type"),
        [
            ("Мост открыт".encode("cp1251"), "text/plain; charset=windows-1251"),
            ('<meta charset="koi8-r"><p>Мост открыт</p>'.encode("koi8-r"), "text/html"),
            ("Мост открыт".encode("koi8-r"), 'text/plain; charset="koi8-r"'),
            ("Мост открыт".encode("utf-16"), "text/plain"),
            ("Мост открыт".encode(), "text/plain; charset=nonsense"),
        ],
    )
    def test_the_encoding_is_found_as_a_browser_finds_it(self, site, reader, body, content_type):
        url = site.page("/", body, content_type)
        assert reader.read([url]) == {url: "Мост открыт"}

    def test_an_encrypted_pdf_is_read_unless_it_needs_a_password(self, site, reader, caplog):
        free = site.page("/free", pdf_of("It opened.", password=""), "application/pdf")
        locked = site.page("/locked", pdf_of("It opened.", password="secret"), "application/pdf")
        assert reader.read([free, locked]) == {free: "It opened."}
        assert "needs a password" in caplog.text

    def test_a_compressed_page_is_read(self, site, reader):
        url = site.page("/", gzip.compress(b"It opened."), headers={"Content-Encoding": "gzip"})
        assert reader.read([url]) == {url: "It opened."}


class TestUnreadablePages:
    @pytest.mark.parametrize(
        ("response", "reason"),
        [
            ({"body": "Gone", "status": 404}, "HTTP 404"),
            ({"body": b"\x89PNG", "content_type": "image/png"}, "image/png is not HTML, text or PDF"),
            ({"body": bytes(range(256)), "content_type": "application/octet-stream"}, "no text"),
            ({"body": " \n"}, "no text"),
            (
                {"body": "<html><body><script>go()</script></body></html>", "content_type": "text/html"},
                "no text",
            ),
            ({"body": "%PDF-1.7 torn", "content_type": "application/pdf"}, "Pdf"),
            ({"body": "Cut", "headers": {"Content-Length": 99}}, "ClientPayloadError"),
            ({"body": "Not gzip", "headers": {"Content-Encoding": "gzip"}}, "gzip"),
            ({"status": 302, "headers": {"Location": "file:///nowhere"}}, "NonHttpUrlRedirect"),
        ],
    )
    def test_a_bad_page_is_left_out_and_logged(self, site, read, caplog, response, reason):
        bad, good = site.page("/bad", **response), site.page("/good", "Fine")
        assert read([bad, good]) == {good: "Fine"}
        [record] = [record for record in caplog.records if record.name.startswith("shannon_search")]
        assert bad in record.message
        assert reason in record.message

    @pytest.mark.parametrize(
        "url", ["", "no scheme", "http://", "http://[", "http://127.0.0.1:99999/", "\ud800"]
    )
    def test_a_malformed_url_is_left_out(self, read, url):
        assert read([url]) == {}

    def test_only_http_and_https_are_read(self, site, reader, tmp_path):
        (tmp_path / "file.txt").write_text("Private")
        url = site.page("/", "Fine")
        others = [(tmp_path / "file.txt").as_uri(), url.replace("http", "ws"), url.replace("http", "ftp")]
        assert reader.read(others) == {}
        assert site.requests == []


class TestLimits:
    def test_a_dripping_server_cannot_hold_the_reader(self, site, read, caplog):
        def drip(request):
            request.send("", headers={"Content-Length": None})
            while not site.closing.wait(0.02):
                request.wfile.write(b".")

        assert read([site.route("/", drip)], timeout=0.2) == {}
        assert "timeout=0.2" in caplog.text

    def test_a_stuck_extraction_cannot_hold_the_reader(self, site, monkeypatch):
        released = []
        monkeypatch.setattr(trafilatura, "extract", lambda *_, **__: released.append(site.closing.wait(30)))
        assert PageReader(allow_private=True, timeout=0.3).read([site.page("/", ARTICLE, "text/html")]) == {}
        assert released == []

    def test_a_pdf_sheet_that_would_fill_the_memory_is_refused(self, site, reader, caplog):
        assert reader.read([site.page("/", pdf_of("a) Tj (b" * 400_000), "application/pdf")]) == {}
        assert "bytes on one sheet" in caplog.text

    def test_a_small_pdf_is_not_inflated_without_limit(self, site, reader, caplog):
        writer, content = pypdf.PdfWriter(), DecodedStreamObject()
        content.set_data(b" " * 100_000_000)
        writer.add_blank_page(600, 800).replace_contents(content.flate_encode())
        writer.write(file := io.BytesIO())
        assert reader.read([site.page("/", file.getvalue(), "application/pdf")]) == {}
        assert "LimitReachedError" in caplog.text

    def test_size_is_counted_after_decompression(self, site, read, caplog):
        fits = site.page("/fits", "x" * 50_000)
        grows = site.page("/grows", gzip.compress(b"x" * 50_001), headers={"Content-Encoding": "gzip"})
        assert list(read([fits, grows], max_bytes=50_000)) == [fits]
        assert "max_bytes=50000" in caplog.text

    @pytest.mark.parametrize("limit", [0, 2])
    def test_redirects_are_followed_up_to_the_limit(self, site, read, caplog, limit):
        urls = [site.page("/0", "End")] + [site.redirect(f"/{hops + 1}", f"/{hops}") for hops in range(4)]
        assert read(urls, max_redirects=limit) == dict.fromkeys(urls[: limit + 1], "End")
        assert f"max_redirects={limit}" in caplog.text

    @pytest.mark.parametrize(
        "option",
        [
            {"timeout": 0},
            {"timeout": None},
            {"max_bytes": 0},
            {"max_redirects": -1},
            {"max_concurrency": 0.5},
        ],
    )
    def test_a_senseless_limit_is_named(self, option):
        with pytest.raises(ValueError, match=next(iter(option))):
            PageReader(**option)

    def test_arguments_of_the_wrong_type_are_named(self, site, reader):
        with pytest.raises(TypeError, match="allow_private"):
            PageReader(allow_private="false")
        with pytest.raises(TypeError, match="not one string"):
            reader.read(site.page("/"))
        with pytest.raises(TypeError, match="NoneType"):
            reader.read([None])


class TestAddressRule:
    @pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
    def test_a_private_address_is_never_contacted_by_default(self, site, caplog, host):
        url = site.page("/", "Private").replace("127.0.0.1", host)
        assert PageReader().read([url]) == {}
        assert site.requests == []
        assert "not a public address" in caplog.text

    def test_a_redirect_is_checked_again(self, site, other_site, read, monkeypatch, caplog):
        # Both servers are on loopback, so the first connection is declared public.
        verdicts = iter([True, False])
        monkeypatch.setattr("shannon_search.evidence.pages.download.is_public", lambda _: next(verdicts))
        assert read([site.redirect("/", other_site.page("/", "Private"))], allow_private=False) == {}
        assert (site.paths, other_site.paths) == (["/"], [])
        assert "not a public address" in caplog.text

    def test_no_proxy_or_secret_comes_from_the_environment(
        self, site, other_site, reader, monkeypatch, tmp_path
    ):
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login user password secret")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        monkeypatch.setenv("SHANNON_API_KEY", "secret")
        for name in "http_proxy", "HTTP_PROXY", "ALL_PROXY":
            monkeypatch.setenv(name, other_site.page("/"))
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        assert reader.read([site.page("/", "Fine")])
        assert other_site.requests == []
        headers = site.requests[0].headers
        assert set(headers) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}
        assert headers["User-Agent"].startswith("shannon-search/")


def stub(site, path, target, text="", delay=0):
    return site.page(path, f'<meta http-equiv="refresh" content="{delay}; url={target}">{text}', "text/html")


class TestRefresh:
    LONG = "<p>" + "The ferry leaves at dawn. " * 30

    @pytest.mark.parametrize(
        "html",
        [
            '<meta http-equiv="refresh" content="0; url=new?a=1&amp;b=2">',
            "<META CONTENT=\"5;URL='/docs/new?a=1&amp;b=2'\" HTTP-EQUIV=Refresh><p>We have a new home.</p>",
            '<meta http-equiv="refresh" content="60; url=new?a=1&amp;b=2"><p>This page has been moved.</p>',
            '<noscript><meta http-equiv="refresh" content="0; url=new?a=1&amp;b=2"></noscript>',
            f'<meta http-equiv="refresh" content="0; url=new?a=1&amp;b=2">{LONG}',
        ],
        ids=["empty", "short", "a notice", "noscript", "no delay"],
    )
    def test_a_stub_is_followed_from_where_it_was_found(self, site, read, html):
        site.page("/docs/new?a=1&b=2", "It opened.")
        url = site.redirect("/", site.page("/docs/old", html, "text/html"))
        assert read([url]) == {url: "It opened."}

    def test_the_header_is_followed_too(self, site, read):
        url = site.page(
            "/", "", "text/html", headers={"Refresh": f"0; url={site.page('/new', 'It opened.')}"}
        )
        assert read([url]) == {url: "It opened."}

    @pytest.mark.parametrize(
        "head",
        [
            '<meta http-equiv="refresh" content="5">',
            '<meta http-equiv="refresh" content="0; url=/#top">',
            '<meta http-equiv="refresh" content="300; url=/?again">',
            '<meta http-equiv="refresh" content="0; url=http://[">',
            '<noscript><meta http-equiv="refresh" content="0; url=/no-script"></noscript>',
            '<!-- <meta http-equiv="refresh" content="0; url=/old"> -->',
        ],
    )
    def test_a_page_that_only_reloads_or_leaves_late_is_read(self, site, read, head):
        url = site.page("/", f"{head}<p>It opened.</p>", "text/html")
        assert read([url]) == {url: "It opened."}
        assert site.paths == ["/"]

    @pytest.mark.parametrize(("target", "delay"), [("/?again", 5), ("app://story", 0)])
    def test_an_article_is_no_stub(self, site, read, target, delay):
        url = stub(site, "/", target, self.LONG, delay)
        assert read([url])[url].count("The ferry leaves at dawn.") == 30

    @pytest.mark.parametrize("limit", [0, 1, 2, 3])
    def test_refreshes_and_redirects_share_one_limit(self, site, read, caplog, limit):
        urls = [site.page("/0", "End"), stub(site, "/1", "/0"), site.redirect("/2", "/1")]
        urls += [stub(site, "/3", "/2"), site.redirect("/4", "/3")]
        assert read(urls, max_redirects=limit) == dict.fromkeys(urls[: limit + 1], "End")
        assert caplog.text.count(f"max_redirects={limit}") == 4 - limit

    def test_a_loop_ends(self, site, read):
        stub(site, "/b", "/a")
        assert read([stub(site, "/a", "/b")]) == {}
        assert site.paths == ["/a", "/b"] * 3

    def test_the_target_is_under_the_same_limits(self, site, read, caplog, tmp_path):
        (tmp_path / "file.txt").write_text("Private")
        large, stuck = site.page("/large", "x" * 1001), site.route("/stuck", lambda _: site.closing.wait(30))
        assert read([stub(site, "/1", large)], max_bytes=1000) == {}
        assert read([stub(site, "/2", stuck)], timeout=0.3) == {}
        assert read([stub(site, "/3", (tmp_path / "file.txt").as_uri())]) == {}
        for reason in "max_bytes=1000", "timeout=0.3", "only http and https":
            assert reason in caplog.text

    def test_the_target_is_under_the_address_rule(self, site, other_site, read, monkeypatch, caplog):
        # Both servers are on loopback, so the first connection is declared public.
        verdicts = iter([True, False])
        monkeypatch.setattr("shannon_search.evidence.pages.download.is_public", lambda _: next(verdicts))
        assert read([stub(site, "/", other_site.page("/", "Private"))], allow_private=False) == {}
        assert (site.paths, other_site.paths) == (["/"], [])
        assert "not a public address" in caplog.text

    def test_credentials_follow_only_within_the_site(self, site, other_site, read):
        stub(other_site, "/", other_site.page("/end", "Fine"))
        url = stub(site, "/", stub(site, "/next", f"http://127.0.0.1:{other_site.server_port}/"))
        headers = {"authorization": "Bearer secret", "Cookie": "id=secret", "Accept-Language": "pt"}
        assert read([url], headers=headers) == {url: "Fine"}
        requests = site.requests + other_site.requests
        assert [str(each.headers).count("secret") for each in requests] == [2, 2, 0, 0]
        assert [each.headers["Accept-Language"] for each in requests] == ["pt"] * 4


class TestHeaders:
    def test_headers_add_to_the_defaults_and_replace_them(self, site, read):
        read([site.page("/", "Fine")], headers={"user-agent": "mine", "Accept-Language": "pt\n"})
        sent = site.requests[0].headers
        assert (sent.get_all("User-Agent"), sent["Accept-Language"]) == (["mine"], "pt")
        assert "text/html" in sent["Accept"]

    def test_credentials_do_not_follow_a_redirect_to_another_site(self, site, other_site, read):
        secrets = {"Authorization": "Bearer secret", "Cookie": "id=secret"}
        assert read([site.redirect("/", other_site.page("/", "Fine"))], headers=secrets)
        assert "secret" in str(site.requests[0].headers)
        assert "secret" not in str(other_site.requests[0].headers)

    @pytest.mark.parametrize("headers", ["Accept: */*", {"X": 1}, {"X": "one\r\nY: two"}])
    def test_headers_that_cannot_be_sent_are_refused(self, headers):
        with pytest.raises((TypeError, ValueError), match="headers must"):
            PageReader(headers=headers)


class TestProxy:
    """`site` plays the proxy, and answers for every host itself."""

    @pytest.fixture
    def proxy(self, site, monkeypatch):
        def resolve(host, *args, **options):
            if host.endswith(("example", ".localhost")) or host == "intranet":
                raise socket.gaierror
            return getaddrinfo(host, *args, **options)

        getaddrinfo = socket.getaddrinfo
        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        return f"http://user:secret@127.0.0.1:{site.server_port}"

    def test_pages_are_asked_of_a_proxy_that_may_itself_be_private(self, site, read, proxy):
        site.page(url := "http://news.example/", "Fine")
        assert read([url], proxy=proxy, allow_private=False) == {url: "Fine"}
        assert site.requests[0].headers["Proxy-Authorization"].startswith("Basic ")

    @pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "app.localhost", "intranet"])
    def test_a_private_host_is_not_asked_for_even_after_a_redirect(self, site, proxy, caplog, host):
        site.page(private := f"http://{host}:{site.server_port}/", "Private")
        site.redirect(public := "http://news.example/", private)
        assert PageReader(proxy=proxy).read([private, public]) == {}
        assert site.paths == [public]
        assert caplog.text.count("not a public address") == 2
        assert PageReader(proxy=proxy, allow_private=True).read([private]) == {private: "Private"}

    def test_secrets_are_not_shown(self, proxy, caplog):
        reader = PageReader(proxy=proxy, headers={"Cookie": "secret"})
        assert reader.read(["https://news.example/"]) == {}
        assert "HTTP 501 from the proxy" in caplog.text
        assert "secret" not in caplog.text + repr(reader)

    @pytest.mark.parametrize("proxy", ["proxy.example:3128", "socks5://proxy.example", "", 3128])
    def test_a_proxy_that_cannot_be_used_is_refused(self, proxy):
        with pytest.raises(ValueError, match="proxy must be an http or https URL"):
            PageReader(proxy=proxy)


class TestConcurrency:
    def test_eight_pages_of_one_host_are_read_at_once(self, site, read):
        everyone = threading.Barrier(8, timeout=10)

        def respond(request):
            everyone.wait()
            request.send(request.path)

        urls = [site.route(f"/{number}", respond) for number in range(8)]
        assert list(read(urls).items()) == [(url, url[-2:]) for url in urls]

    def test_no_more_pages_are_open_than_allowed(self, site, read):
        three = threading.Barrier(3)

        def respond(request):
            try:
                three.wait(0.2)
            except threading.BrokenBarrierError:
                request.send("Never three at once")

        assert len(read([site.route(f"/{number}", respond) for number in range(5)], max_concurrency=2)) == 5

    def test_each_page_is_fetched_once(self, site, read):
        url = site.page("/", "Fine")
        assert read(iter([url, url + "#part", url])) == {url: "Fine", url + "#part": "Fine"}
        assert site.paths == ["/"]

    async def test_the_sync_form_works_inside_a_running_loop(self, site, reader):
        url = site.page("/", "Fine")
        assert reader.read([url]) == {url: "Fine"}

    async def test_the_loop_runs_while_text_is_extracted(self, site, reader, monkeypatch):
        loop = asyncio.get_running_loop()

        def extract(*_, **__):
            return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "The loop ran"), loop).result(10)

        monkeypatch.setattr(trafilatura, "extract", extract)
        url = site.page("/", ARTICLE, "text/html")
        assert await reader.aread([url]) == {url: "The loop ran"}

    def test_one_reader_serves_threads_loops_and_copies(self, site, reader):
        url = site.page("/", "Fine")
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(reader.read, [[url]] * 4))
        results += [asyncio.run(reader.aread([url])) for _ in range(2)]
        results += [twin.read([url]) for twin in (pickle.loads(pickle.dumps(reader)), copy.deepcopy(reader))]
        assert results == [{url: "Fine"}] * 8

    @pytest.mark.skipif(sys.platform != "linux", reason="fork is only safe on Linux")
    def test_a_used_reader_works_after_fork(self, site, reader):
        url = site.page("/", "Fine")
        reader.read([url])
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map_async(reader.read, [[url]] * 4).get(30) == [{url: "Fine"}] * 4


def test_a_missing_extra_is_named():
    code = "import sys; sys.modules['trafilatura'] = None; import shannon_search.evidence"
    assert (
        "shannon-search[pages]"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


def test_importing_is_silent_without_pysocks():
    code = "import sys; sys.modules['socks'] = None; import shannon_search.evidence"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""


def test_only_a_model_needs_pytorch():
    code = """
import sys
sys.modules['torch'] = None
from shannon_search.evidence import Verifier
print(Verifier().check('It is red.', 'It is red.').verdict)
Verifier(nli_model='any')
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "supported\n"
    assert "shannon-search[nli]" in result.stderr

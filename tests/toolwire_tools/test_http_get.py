import gzip
import itertools
import ssl
import zlib
from ipaddress import ip_address

import httpx
import pytest
import trustme

from tests.toolwire_tools.loopback import failure, reply
from toolwire import App, StartupError
from toolwire_tools import HttpGetOptions, HttpGetTool, Resolver
from toolwire_tools.http_get import guard
from toolwire_tools.transfer import tls_context

HTML = "text/html"
TEXT = "text/plain"


@pytest.fixture
def lookups():
    return []


@pytest.fixture
def start(serve, sites, lookups):
    """Every name under .test is the loopback address, and no other name exists."""

    async def lookup(host):
        lookups.append(host)
        if not host.rstrip(".").endswith(".test"):
            raise OSError
        return ["127.0.0.1"]

    async def start(*values, allowed_hosts=("127.0.0.1",), **options):
        app = App("test", tools=[HttpGetTool])
        for value in (Resolver(lookup), HttpGetOptions(allowed_hosts=allowed_hosts, **options)):
            app.provide_value(value)
        for value in values:
            app.provide_value(value)
        return await serve(app)

    return start


@pytest.fixture
def get(start, site):
    async def get(page, max_chars=2000, **options):
        site.pages["/"] = page
        client = await start(**options)
        return await client.invoke("http_get", {"url": site.url, "max_chars": max_chars})

    return get


@pytest.fixture
def refused(start, site):
    async def refused(page, **options):
        site.pages["/"] = page
        return await failure(await start(**options), "http_get", url=site.url)

    return refused


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            "<title>T</title><style>p{}</style><script>if (a<b) x='</p>'</script><!-- c -->"
            "<h1>Fish &amp;\n chips</h1><p>un<b>break</b>able&nbsp;&#x20AC;5<br>next<p>last",
            "T\n\nFish & chips\n\nunbreakable €5\nnext\n\nlast",
        ),
        ("<ul><li>a<li> <a href=x>b</a><li></ul>c", "- a\n- b\nc"),
        ("<table><tr><th>a<th>b<th>c<tr><td>1<td><td>3</table>", "a | b | c\n1 | | 3"),
        ("x<pre>\nif a:\n    b &lt; c</pre>", "x\n\nif a:\n    b < c"),
        ("<p hidden>a<b>b</b></p><template>c</template><input hidden>10<sup>6</sup>", "10^6"),
        ("<html><body>a</body></html><p>after the end", "a\n\nafter the end"),
        pytest.param("<div>" * 1500 + "deep", "deep", id="deep"),
        pytest.param(f"<script>{'é<p>' * 5000}</script>{'é' * 99}", "é" * 99, id="chunks"),
        ("<p>a<embed hidden>b", "ab"),
        ("<script>never closed", ""),
        ("", ""),
    ],
)
async def test_html_becomes_readable_text(get, html, text):
    assert (await get(reply(html, content_type=HTML)))["text"] == text


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ('TEXT/HTML; Charset="ISO-8859-1"', b"<meta charset=utf-8>\x93caf\xe9", "“café"),
        (HTML, "<meta charset=shift_jis>日本".encode("shift_jis"), "日本"),
        (HTML, b'<meta http-equiv=Content-Type content="text/html; charset=koi8-r">\xc4\xc1', "да"),
        (HTML, "<!-- <meta charset=koi8-r> --><meta charset=utf-16>é".encode(), "é"),
        ("text/plain; charset=latin1", "é".encode("utf-16"), "é"),
        ("text/plain; charset=rot13", "é\r\n <b>x</b>\n".encode(), "é\r\n <b>x</b>\n"),
        ("application/problem+json", b'{ "a":  "<p>&amp;" }', '{ "a":  "<p>&amp;" }'),
        ("application/octet-stream", b"a,b\n", "a,b\n"),
        ("", b"<!DOCTYPE html><p>a", "a"),
        ('text/plain; a="\\"; charset=koi8-r"; charset = latin1 ; b', b"\xe9", "é"),
        ("text/plain; charset*=a; charset*0=b", "é".encode(), "é"),
        pytest.param(f'text/plain; a="{";" * 60_000}"; charset=latin1', b"\xe9", "é", id="long"),
    ],
)
async def test_text_is_decoded_and_otherwise_unchanged(get, content_type, body, text):
    assert (await get(reply(body, content_type=content_type)))["text"] == text


async def test_long_text_keeps_its_blanks_and_every_character(get):
    text = " " * 9999 + "日本" * 30_000
    page = reply(text.encode("shift_jis"), content_type="text/plain; charset=shift_jis")
    assert (await get(page, max_chars=200_000))["text"] == text


async def test_page_cut_inside_an_endless_escape_is_refused(refused):
    page = reply(b"a\x1b" + b"$" * 20, content_type="text/plain; charset=iso-2022-jp")
    assert (await refused(page, max_bytes=12)).reason == "CONTENT_NOT_TEXT"


@pytest.mark.parametrize(
    "page",
    [
        reply(padding=" " * 30_000 + "\0"),
        reply(padding="\r\n " * 20_000 + "\0"),
        reply([b"1;" + b" " * 30_000 + b"\n\r\n"], transfer_encoding="chunked"),
        reply([b"1\r\na\r\n0\r\na:" + b" " * 30_000 + b"\0\r\n\r\n"], transfer_encoding="chunked"),
    ],
    ids=["header", "folded header", "chunk size", "trailer"],
)
async def test_long_run_of_blanks_outside_the_body_is_refused(refused, page):
    assert "512 blanks" in (await refused(page)).message


async def test_page_nested_too_deeply_is_cut(get):
    output = await get(reply("top" + "<b>" * 100_000 + "bottom", content_type=HTML))
    assert (output["text"], output["truncated"]) == ("top", True)


async def test_error_status_is_a_result(get, site):
    assert await get(reply("Gone.", 410, content_type="text/plain; charset=utf-8")) == {
        "url": site.url,
        "status": 410,
        "content_type": TEXT,
        "text": "Gone.",
        "truncated": False,
    }


@pytest.mark.parametrize("content_type", [TEXT, HTML])
@pytest.mark.parametrize(("length", "truncated"), [(5, False), (6, True), (50_000, True)])
async def test_text_is_cut_at_max_chars(get, content_type, length, truncated):
    output = await get(reply("é" * length, content_type=content_type), max_chars=5)
    assert (output["text"], output["truncated"]) == ("ééééé", truncated)


@pytest.mark.parametrize(
    ("content_type", "body"),
    [("application/pdf", b"%PDF-"), (TEXT, b"a\0b"), ("", b"\x89PNG\r\n\x1a\n")],
)
async def test_binary_is_refused(refused, content_type, body):
    assert (await refused(reply(body, content_type=content_type))).reason == "CONTENT_NOT_TEXT"


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(b"ab", mtime=0) + gzip.compress(b"c", mtime=0)),
        ("deflate", zlib.compress(b"abc")),
        ("deflate", zlib.compress(b"abc", wbits=-15)),
    ],
)
async def test_compressed_text_is_unpacked(get, encoding, body):
    assert (await get(reply(body, content_encoding=encoding)))["text"] == "abc"


async def test_bytes_are_capped_on_the_wire_and_unpacked(get):
    endless = reply(itertools.repeat("é".encode() * 500), content_type=TEXT)
    packed = reply(gzip.compress("é".encode() * 400_000), content_encoding="gzip")
    for page in (endless, packed):
        output = await get(page, max_bytes=1001)
        assert (output["text"], output["truncated"]) == ("é" * 500, True)


@pytest.mark.parametrize(
    "page",
    [
        reply("half", content_length=100),
        reply(gzip.compress(b"abcdef" * 100)[:-10], content_encoding="gzip"),
        reply("not gzip", content_encoding="gzip"),
        reply("abc", content_encoding="br"),
    ],
)
async def test_damaged_response_is_no_success(refused, page):
    assert (await refused(page)).reason == "FETCH_FAILED"


async def test_time_is_capped_though_bytes_keep_coming(refused, site):
    def drip():
        while not site.closing.wait(0.02):
            yield b"."

    assert (await refused(reply(drip()), timeout=0.3)).reason == "FETCH_TIMED_OUT"


async def test_redirects_are_followed_and_capped(get, refused, site):
    site.pages["/caf%C3%A9"] = reply("here")
    output = await get(reply(status=302, location="café".encode().decode("latin-1")))
    assert (output["url"], output["text"]) == (f"{site.url}/caf%C3%A9", "here")
    site.requests.clear()
    error = await refused(reply(status=307, location="/"), max_redirects=2)
    assert (error.reason, len(site.requests)) == ("TOO_MANY_REDIRECTS", 3)


async def test_no_cookie_credential_or_proxy_is_used(start, site, sites, monkeypatch, tmp_path):
    proxy = sites()
    (tmp_path / "netrc").write_text("default login me password secret")
    site.pages = {"/": reply(status=302, location="/next", set_cookie="a=b"), "/next": reply("ok")}
    async with httpx.AsyncClient(headers={"Authorization": "Bearer secret"}) as own:
        client = await start(own)
        await client.list_tools()
        for name, value in {"NETRC": tmp_path / "netrc", "http_proxy": proxy.url}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setenv("no_proxy", "")
        for _ in range(2):
            assert (await client.invoke("http_get", {"url": site.url}))["text"] == "ok"
    sent = {name for request in site.requests for name in request.headers}
    assert (sent, proxy.connections) == ({"Host", "User-Agent", "Accept", "Accept-Encoding"}, 0)


@pytest.mark.parametrize(
    "url",
    [
        "http://me:secret@127.0.0.1:{port}/",
        "ftp://127.0.0.1:{port}/",
        "http://127.0.0.1:secret/",
        "http://127.0.0.1:99999/",
        "http://xn--.test:{port}/",
    ],
)
async def test_bad_url_is_refused_also_in_a_redirect(start, site, url):
    client, url = await start(), url.format(port=site.port)
    site.pages["/go"] = reply(status=301, location=url)
    for first in (url, f"{site.url}/go"):
        error = await failure(client, "http_get", url=first)
        assert (error.reason, "secret" in error.message) == ("URL_INVALID", False)
    assert [request.path for request in site.requests] == ["/go"]


async def test_unknown_host_and_missing_scheme_are_named(start):
    client = await start()
    assert (await failure(client, "http_get", url="http://a.invalid")).reason == "HOST_NOT_FOUND"
    assert "https://" in (await failure(client, "http_get", url="site.test/page")).message


def test_classifier_accepts_only_public_addresses():
    """It opens no connection."""
    public = ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808"]
    others = """0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1
        192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 168.63.129.16
        255.255.255.255 :: ::1 ::7f00:1 ::ffff:127.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1
        2001::1 2001:db8::1 2002:a00:1:: 3fff::1 fc00::1 fd00::1 fe80::1 fec0::1 ff0e::1"""
    assert [a for a in public + others.split() if guard.is_public(ip_address(a))] == public


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1"])
async def test_loopback_is_refused_by_default_however_it_is_spelt(serve, site, host):
    error = await failure(await serve(HttpGetTool), "http_get", url=f"http://{host}:{site.port}")
    assert (error.reason, site.connections) == ("ADDRESS_NOT_ALLOWED", 0)


@pytest.mark.parametrize(
    ("entry", "host", "admitted"),
    [
        ("Wiki.Test", "WIKI.test.", True),
        ("wiki.test:{port}", "wiki.test", True),
        ("*.corp.test", "a.b.corp.test", True),
        ("bücher.test", "bücher.test", True),
        ("wiki.test:1", "wiki.test", False),
        ("wiki.test", "a.wiki.test", False),
        ("*.corp.test", "notcorp.test", False),
        ("127.0.0.1", "wiki.test", False),
    ],
)
async def test_allowed_hosts_admit_what_they_name(start, site, entry, host, admitted):
    client = await start(allowed_hosts=[entry.format(port=site.port)])
    url = f"http://{host}:{site.port}"
    if admitted:
        await client.invoke("http_get", {"url": url})
    else:
        assert (await failure(client, "http_get", url=url)).reason == "ADDRESS_NOT_ALLOWED"
    assert site.connections == admitted


async def test_each_redirect_is_checked(refused, sites):
    inner = sites()
    error = await refused(reply(status=302, location=f"http://inner.test:{inner.port}/"))
    assert (error.reason, inner.connections) == ("ADDRESS_NOT_ALLOWED", 0)


async def test_connection_goes_to_the_address_that_was_checked(start, site, lookups, monkeypatch):
    checked = []
    # The loopback site plays a public one.
    monkeypatch.setattr(guard, "is_public", lambda address: not checked.append(str(address)))
    client = await start(allowed_hosts=[])
    await client.invoke("http_get", {"url": f"http://public.test:{site.port}"})
    assert (lookups, checked) == (["public.test"], ["127.0.0.1"])
    assert site.requests[0].headers["Host"] == f"public.test:{site.port}"


async def test_certificate_is_checked_against_the_name(start, sites, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("right.test").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    site, client = sites(tls), await start(allowed_hosts=["*.test"])
    site.pages["/"] = reply("secure")
    tls_context.cache_clear()
    try:
        output = await client.invoke("http_get", {"url": f"https://right.test:{site.port}"})
        error = await failure(client, "http_get", url=f"https://wrong.test:{site.port}")
    finally:
        tls_context.cache_clear()
    assert output["text"] == "secure"
    assert "certificate" in error.message


@pytest.mark.parametrize("hosts", ["wiki.test", ["https://wiki.test"], ["*"], ["10.0.0.0/8"]])
def test_mistake_in_allowed_hosts_fails_at_once(hosts):
    with pytest.raises(StartupError, match="allowed"):
        HttpGetOptions(allowed_hosts=hosts)

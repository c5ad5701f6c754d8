"""The three search APIs as their documentation describes them, over a given number of hits."""

import json

from tests.toolwire_tools.loopback import reply

KEY = "sesame+1234"
PATHS = {"brave": "/res/v1/web/search", "tavily": "/search", "serpapi": "/search"}


def hits(numbers, url_key, snippet_key):
    return [
        {"title": f"Hit {n}", url_key: f"https://hit.test/{n}", snippet_key: f"About {n}."}
        for n in numbers
    ]


def brave_error(status, code, **headers):
    error = {"status": status, "code": code, "detail": "Refused."}
    return reply({"type": "ErrorResponse", "error": error}, status, **headers)


def brave(request, total):
    count, offset = int(request.query.get("count", 20)), int(request.query.get("offset", 0))
    if request.headers["X-Subscription-Token"] != KEY:
        return brave_error(422, "SUBSCRIPTION_TOKEN_INVALID")
    if not (request.method == "GET" and request.query["q"] and 1 <= count <= 20 and offset <= 9):
        return brave_error(422, "VALIDATION")
    end = (offset + 1) * count
    found = hits(range(total)[end - count : end], "url", "description")
    web = {"web": {"results": found}} if found else {}
    return reply({"type": "search", "query": {"more_results_available": end < total}} | web)


def tavily(request, total):
    body = json.loads(request.body)
    if request.headers["Authorization"] != f"Bearer {KEY}":
        return reply({"detail": {"error": "Unauthorized."}}, 401)
    if not (request.method == "POST" and body["query"] and 0 <= body["max_results"] <= 20):
        return reply({"detail": {"error": "Bad request."}}, 400)
    return reply({"results": hits(range(total)[: body["max_results"]], "url", "content")})


def serpapi(request, total):
    if request.query["api_key"] != KEY:
        return reply({"error": f"Invalid API key {request.query['api_key']}."}, 401)
    if not (request.method == "GET" and request.query["q"] and request.query["engine"] == "google"):
        return reply({"error": "Missing parameter."}, 400)
    start = int(request.query.get("start", 0))
    found = hits(range(total)[start : start + 10], "link", "snippet")
    rest = {"organic_results": found} if found else {"error": "Google returned no results."}
    return reply({"search_metadata": {"status": "Success"}} | rest)


def install(site, provider, total=100):
    api = {"brave": brave, "tavily": tavily, "serpapi": serpapi}[provider]
    site.pages[PATHS[provider]] = lambda request: api(request, total)

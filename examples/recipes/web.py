"""The search app. `App.search` is all of its server-side integration with Tiebreak."""

import secrets
import time
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.error import HTTPError
from urllib.parse import parse_qs, urlsplit

from examples.recipes import pages
from examples.recipes.experiment import VARIANTS, Api
from examples.recipes.index import Index
from tiebreak_sdk import Client

BEACON_BYTES = 64 * 1024


class App:
    def __init__(self, api: Api, client: Client, experiment: str, browser_key: str | None) -> None:
        self.api, self.client, self.experiment, self.index = api, client, experiment, Index()
        # A page may hold only a browser key. Without one, beacons come here and are passed on.
        target = f'data-key="{escape(browser_key)}"' if browser_key else 'data-endpoint="/beacons"'
        self.script = f'<script src="{escape(api.url)}/static/ingest/tiebreak.js" {target} defer></script>'

    def search(self, user_id: str, query: str) -> str:
        assignment = self.client.assign(self.experiment, user_id)
        ranker = assignment.params.get("ranker", VARIANTS["control"])
        began = time.perf_counter()
        shown = self.index.search(query, ranker)
        latency_ms = 1000 * (time.perf_counter() - began)
        # With both arms' rankings, Tiebreak can set aside the searches that the change cannot have affected.
        rankings = {
            variant: shown if each == ranker else self.index.search(query, each) for variant, each in VARIANTS.items()
        }
        search_id = self.client.log_search(
            user_id, query, shown, latency_ms=latency_ms, assignment=assignment, rankings=rankings
        )
        return pages.results([self.index.recipes[id_] for id_ in shown], str(search_id), user_id, ranker)


class Handler(BaseHTTPRequestHandler):
    def __init__(self, app: App, *args: Any) -> None:
        self.app = app
        super().__init__(*args)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/":
            self.home(parse_qs(url.query).get("q", [""])[0].strip())
        elif url.path == "/style.css":
            self.reply(200, pages.STYLE, {"Content-Type": "text/css"})
        elif url.path == "/new-user":
            self.reply(303, "", {"Location": "/", "Set-Cookie": "recipes_user=; Max-Age=0"})
        elif recipe := self.app.index.recipes.get(url.path.removeprefix("/recipes/")):
            self.reply(200, pages.page(recipe.title, self.app.script, pages.recipe(recipe)))
        else:
            self.reply(404, pages.page("Not found", self.app.script, "<p>There is no such page.</p>"))

    def home(self, query: str) -> None:
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("recipes_user")
        user_id = cookie.value if cookie and cookie.value.isalnum() else secrets.token_hex(8)
        content = self.app.search(user_id, query) if query else pages.welcome()
        remember = {"Set-Cookie": f"recipes_user={user_id}; Max-Age=31536000; HttpOnly; SameSite=Lax"}
        self.reply(200, pages.page(query or "Recipes", self.app.script, content, query), remember)

    def do_POST(self) -> None:
        size = self.headers.get("Content-Length", "")
        if urlsplit(self.path).path != "/beacons" or not size.isdecimal() or int(size) > BEACON_BYTES:
            return self.reply(400, "Only beacons are taken.")
        try:
            self.app.api.call("/events?stamp=true", self.rfile.read(int(size)))
        except OSError as error:
            return self.reply(error.code if isinstance(error, HTTPError) else 502, "Tiebreak did not take the beacon.")
        self.reply(202, "")

    def reply(self, status: int, body: str, headers: dict[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

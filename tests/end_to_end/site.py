"""A team's site with the browser script on it, on origins other than Tiebreak's."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@contextmanager
def serving(pages):
    """Serves `pages`, a map from paths to HTML or to ("redirect", path), and gives the origin."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = pages.get(urlsplit(self.path).path, "")
            redirects = isinstance(page, tuple)
            self.send_response(302 if redirects else 200)
            self.send_header(*(("Location", page[1]) if redirects else ("Content-Type", "text/html")))
            self.end_headers()
            self.wfile.write(b"" if redirects else f"<!doctype html>{page}".encode())

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

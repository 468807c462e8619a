"""A recipe search that tests two rankers with Tiebreak. Set TIEBREAK_KEY to an admin key."""

import argparse
import os
from contextlib import suppress
from functools import partial
from http.server import ThreadingHTTPServer
from urllib.error import HTTPError

from examples.recipes.experiment import Api, ensure_running
from examples.recipes.web import App, Handler
from tiebreak_sdk import Client


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m examples.recipes", description=__doc__)
    parser.add_argument("--tiebreak", default="http://127.0.0.1:8000", help="its address (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8100, help="of this app (default: %(default)s)")
    parser.add_argument("--experiment", default="recipes-ranker", help="its key (default: %(default)s)")
    parser.add_argument("--browser-key", help="lets pages send beacons straight to Tiebreak")
    args = parser.parse_args()
    if not os.environ.get("TIEBREAK_KEY"):
        parser.error("set TIEBREAK_KEY to an admin key. Make one with: tiebreak keys create example --role admin")
    return args


def set_up(api: Api, experiment: str) -> None:
    try:
        ensure_running(api, experiment)
    except HTTPError as error:
        raise SystemExit(f"Tiebreak answered {error.code}: {error.read(500).decode(errors='replace')}") from None
    except (OSError, ValueError) as error:
        raise SystemExit(f"Tiebreak cannot be reached at {api.url} ({error}). Is `tiebreak serve` running?") from None


def listen(port: int, app: App) -> ThreadingHTTPServer:
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(Handler, app))
    except (OSError, OverflowError) as error:
        raise SystemExit(f"Port {port} cannot be used ({error}). Choose another with --port.") from None


def main() -> None:
    args = arguments()
    api = Api(args.tiebreak.rstrip("/"), os.environ["TIEBREAK_KEY"].strip())
    set_up(api, args.experiment)
    with (
        Client(api.url, api.key) as client,
        listen(args.port, App(api, client, args.experiment, args.browser_key)) as server,
    ):
        print(f"Search at        http://127.0.0.1:{server.server_port}/")
        print(f"Watch events at  {api.url}/experiments/{args.experiment}/#live", flush=True)
        with suppress(KeyboardInterrupt):
            server.serve_forever()


main()

import os

import click

from tiebreak import boot, paths, server


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=server.DEFAULT_PORT, show_default=True)
def demo(port: int) -> None:
    """Serve simulated experiments until Ctrl-C.

    They are kept in the folder `demo` of TIEBREAK_HOME, apart from real data. Delete it to start afresh.
    """
    os.environ["TIEBREAK_HOME"] = str(paths.home() / "demo")
    # Simulated harm must not reach the team's real channels.
    for name in ("URL", "SMTP_HOST", "ALERT_EMAILS", "WEBHOOK_URL"):
        os.environ.pop(f"TIEBREAK_{name}", None)
    boot.setup()
    from tiebreak.demo.seed import Demo

    server.serve("127.0.0.1", port, Demo())

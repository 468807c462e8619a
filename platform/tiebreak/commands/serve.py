import click

from tiebreak import server


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=server.DEFAULT_PORT, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets other machines in.")
@click.option("--workers", type=click.IntRange(1, 64), default=1, show_default=True, help="Web server processes.")
def serve(host: str, port: int, workers: int) -> None:
    """Run the web server, the workers and the scheduler, until Ctrl-C."""
    server.serve(host, port, workers=workers)

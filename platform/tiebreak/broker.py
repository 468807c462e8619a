"""kombu's SQLAlchemy transport, fitted to one SQLite file that several processes share."""

from typing import Any

from django.conf import settings
from kombu.transport import sqlalchemy as transport
from sqlalchemy import URL, Engine, create_engine, event


def _configure(connection: Any, _record: object) -> None:
    # The database records what work is due, so a message lost in a power cut costs nothing.
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")


class Channel(transport.Channel):
    def _engine_from_config(self) -> Engine:
        url = URL.create("sqlite", database=str(settings.BROKER_FILE))
        engine = create_engine(url, connect_args={"timeout": 20}, max_overflow=-1)
        event.listen(engine, "connect", _configure)
        return engine

    def _get(self, queue: str) -> Any:
        payload = super()._get(queue)
        # kombu only hides a delivered message, and the file would grow for ever.
        self.session.query(self.message_cls).filter_by(visible=False).delete()
        self.session.commit()
        return payload


class Transport(transport.Transport):
    Channel = Channel
    # As a transport option, this would be passed on to create_engine.
    polling_interval = 0.2

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        # A worker notices that it should stop only between calls, and asks for two seconds at a time.
        super().drain_events(connection, timeout and min(timeout, 0.4))

"""Rejected events: all are counted, and as many as the bounds allow are kept as given, to be mended and replayed."""

from ingest.rejections.keeping import count_between, expire, forget, keep, types_between

__all__ = ["count_between", "expire", "forget", "keep", "types_between"]

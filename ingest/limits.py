"""The largest input that is taken. docs/events.md states the same figures."""

MB = 1024 * 1024

REQUEST_BYTES = 16 * MB
DECOMPRESSED_BYTES = 64 * MB
BATCH_EVENTS = 100_000
LINE_BYTES = 8 * MB
# A JSON array is parsed whole, unlike every other format.
JSON_ARRAY_BYTES = 256 * MB
TEXT_BYTES = 16_384
ITEMS = 10_000

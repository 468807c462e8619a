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
# Objects and lists inside one another, counting the event itself.
NESTING = 64
# A gzipped file or a workbook may grow this many times, once it is past the floor.
EXPANSION = 500
EXPANSION_FLOOR_BYTES = 64 * MB
# A workbook's sheet and gzipped Parquet are held whole.
WHOLE_FILE_BYTES = 512 * MB
SHEET_CELLS = 50_000_000
COLUMNS = 2_000
# Rejected rows that a batch keeps as they were given.
ORIGINALS = 1_000

"""Runs per-user SQL on a few users at a time, which fits the processor's cache and keeps every core busy."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from analysis import arrow_files
from analysis.engine import Engine

SHARD_ROWS = 800_000
# Each shard scans the small shared tables, and has a file open while the rows are split.
MOST_SHARDS = 96
AT_ONCE = min(pa.cpu_count(), 4)
BATCH_ROWS = 262_144


@contextmanager
def workspace(engine: Engine) -> Iterator[Path]:
    """A folder for shards, and the settings that suit them."""
    # Arrow files have no statistics, so joins run as written: the right side is the one held in memory.
    # Keeping the order of a plain scan has a table written twice. ORDER BY and `OVER ()` keep theirs regardless.
    engine.run("SET disabled_optimizers = 'join_order,build_side_probe_side'; SET preserve_insertion_order = false")
    ((scratch,),) = engine.rows("SELECT current_setting('temp_directory')")
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        yield Path(folder)
    engine.run("RESET disabled_optimizers; RESET preserve_insertion_order")


def split(engine: Engine, rows: str, size: int, folder: Path) -> list[str]:
    """Write about `size` rows to files, each row to the one numbered `usr` modulo their count."""
    # A small log is not worth the fixed cost of a second shard. A larger one gives every core as many.
    count = 1 if size < SHARD_ROWS // 8 else min(MOST_SHARDS, AT_ONCE * math.ceil(size / AT_ONCE / SHARD_ROWS))
    folder.mkdir()
    files = [str(folder / f"{shard}{arrow_files.SUFFIX}") for shard in range(count)]
    batches = engine.batches(f"SELECT * FROM {rows}", BATCH_ROWS)
    with ExitStack() as stack:
        writers = [stack.enter_context(pa.ipc.new_file(path, batches.schema)) for path in files]
        for batch in batches:
            shards = (batch["usr"].to_numpy() % count).astype(np.uint8)
            for shard, writer in enumerate(writers):
                writer.write_batch(batch.take(np.flatnonzero(shards == shard)))
    return files


def run(engine: Engine, files: Sequence[str], work: Callable[[Engine, int, int], None]) -> Iterator[float]:
    """Call `work(engine, number, count)` with each file as the view `shard`. Gives the share done after each."""

    def run_one(number: int) -> float:
        with engine.branch() as own:
            own.attach_files("shard", [files[number]])
            work(own, number, len(files))
        return (number + 1) / len(files)

    with ThreadPoolExecutor(AT_ONCE) as pool:
        yield from pool.map(run_one, range(len(files)))

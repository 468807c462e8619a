"""A table of logged choices, read and checked."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from ingest import records
from ingest.errors import InputError
from ingest.mapping import Mapping
from ingest.readable import readable
from ingest.sources import Layout, match_columns
from ingest.tables import read_table
from ingest.tabular import read_rows

# These keep the squares of weighted rewards far from overflow.
LEAST_PROPENSITY = 1e-30
LARGEST_NUMBER = 1e30


class Columns(Struct, frozen=True, kw_only=True):
    action: str
    reward: str
    # The logging policy's probability of the logged action, and the new policy's.
    propensity: str
    target: str
    user: str | None = None
    # A model's reward for the logged action, and its mean over the new policy's actions.
    predicted: str | None = None
    target_predicted: str | None = None

    @property
    def text(self) -> list[str]:
        return _named(self.action, self.user)

    @property
    def numbers(self) -> list[str]:
        return _named(self.reward, self.propensity, self.target, self.predicted, self.target_predicted)


def _named(*names: str | None) -> list[str]:
    return list(dict.fromkeys(filter(None, names)))


def read_choices(path: Path, columns: Columns, mapping: Mapping) -> pa.Table:
    """No row is ever left out, as rows with something missing are seldom a random share."""
    if bool(columns.predicted) != bool(columns.target_predicted):
        raise InputError("The doubly robust estimate needs both the predicted and the target-predicted column.")
    if shared := set(columns.text) & set(columns.numbers):
        raise InputError(f"The column {min(shared)} cannot be both a number and the action or the user.")
    table = read_table(path, text=columns.text, numbers=columns.numbers, mapping=mapping)
    if not len(table):
        raise InputError(f"{path}: there are no rows below the header.")
    for name, bad, cause in _faults(table, columns):
        if len(places := np.flatnonzero(bad)):
            row, value = _row_numbers(path, columns, mapping)[places[0]], table[name][places[0]].as_py()
            others = f" {len(places):,} rows are like this." if len(places) > 1 else ""
            raise InputError(f"{path}: row {row}, column {name}: {cause.format(value)}.{others}")
    return table


def _faults(table: pa.Table, columns: Columns) -> Iterator[tuple[str, np.ndarray, str]]:
    for name in table.column_names:
        yield name, pc.is_null(table[name]).to_numpy(), "the cell is empty"
    for name in columns.numbers:
        yield name, ~(np.abs(table[name].to_numpy()) <= LARGEST_NUMBER), "{:g} is too large"
    logged, target = table[columns.propensity].to_numpy(), table[columns.target].to_numpy()
    cause = "{:g} cannot be the probability of a logged action, which is above 0 and at most 1"
    yield columns.propensity, (logged < LEAST_PROPENSITY) | (logged > 1), cause
    yield columns.target, (target < 0) | (target > 1), "{:g} is not a probability from 0 to 1"


def _row_numbers(path: Path, columns: Columns, mapping: Mapping) -> np.ndarray:
    """As a spreadsheet numbers them, with titles and empty rows counted."""
    names = [*columns.text, *columns.numbers]
    with readable(path, mapping) as source:
        if records.is_json(source):
            return np.concatenate([numbers for _, numbers, _ in records.parsed_parts(source)])
        layout = Layout(choose=lambda header: match_columns(header, names), names=names)
        return np.concatenate([rows.numbers for rows in read_rows(source, layout)])

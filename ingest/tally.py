"""What became of the rows of an imported file."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ingest.validation import Checked

_EXAMPLE_ROWS = 5


@dataclass
class FileImport:
    path: str
    # Names the file's events in the store. It is a digest of the contents, so a renamed copy is known too.
    batch: str
    already_imported: bool = False
    # A per-user table adds no events.
    is_table: bool = False
    accepted: int = 0
    rejections: dict[str, int] = field(default_factory=dict)
    skips: dict[str, int] = field(default_factory=dict)
    first_rows: dict[str, list[int]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return Path(self.path).name

    @property
    def reasons(self) -> Counter[str]:
        return Counter(self.rejections)

    @property
    def skipped(self) -> Counter[str]:
        return Counter(self.skips)

    @property
    def rejected(self) -> int:
        return self.reasons.total()

    def add(self, checked: "Checked") -> None:
        self.accepted += len(checked.events)
        self.skips = dict(self.skipped + checked.skipped)
        for row, reason in checked.rejected:
            self.rejections[reason] = self.rejections.get(reason, 0) + 1
            if self.rejections[reason] <= _EXAMPLE_ROWS:
                self.first_rows.setdefault(reason, []).append(row)

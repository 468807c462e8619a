"""What differs between two definitions, and how to say it."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

_LABELS = {"mde": "Smallest effect", "label": "Name", "extra_metrics": "Also reported"}


class Difference(NamedTuple):
    label: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.label} from “{self.old}” to “{self.new}”"


class Edit(NamedTuple):
    author: str
    at: datetime
    differences: list[Difference]

    def __str__(self) -> str:
        return f"{self.author} changed {'; '.join(map(str, self.differences)) or 'its state'}."


def compare(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The old and the new value of each field that differs. Of a mapping, only the entries that do."""
    pairs = {name: [before.get(name), new] for name, new in after.items() if before.get(name) != new}
    return {name: _narrowed(*pair) for name, pair in pairs.items()}


def _narrowed(old: Any, new: Any) -> list[Any]:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [old, new]
    same = {key for key in old.keys() & new.keys() if old[key] == new[key]}
    return [{key: value for key, value in side.items() if key not in same} for side in (old, new)]


def spell(fields: Mapping[str, list[Any]]) -> list[Difference]:
    return [
        Difference(_LABELS.get(name, name.replace("_", " ").capitalize()), _text(old), _text(new))
        for name, (old, new) in fields.items()
    ]


def _text(value: Any) -> str:
    match value:
        case _ if value in (None, "", [], {}):
            return "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.12g}"
        case list():
            return ", ".join(map(_text, value))
        case {"key": key, "weight": weight, "params": params}:
            return f"{key} {_text(weight)}" + (f" {_text(params)}" if params else "")
        case {"metric": metric, "margin": margin}:
            return f"{metric} (margin {_text(margin)})" if margin else metric
        case dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value)

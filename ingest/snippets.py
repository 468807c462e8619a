"""Code that wires a search service to one experiment, with users' text quoted for each language."""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from django.template.loader import render_to_string

_USER = "test-user"
_SERVER_LANGUAGES = {"Python": "python", "JavaScript": "javascript", "curl": "curl"}


@dataclass(frozen=True)
class Subject:
    origin: str
    key: str
    variants: list[str]
    # The trigger's kind; empty without one.
    trigger: str
    interleaving: bool
    assigned_elsewhere: bool
    targeted: bool
    satisfied_seconds: float


def write(subject: Subject) -> dict[str, str]:
    context = {
        "it": subject,
        "python": _literals(subject, repr),
        "js": _literals(subject, _json),
        "sh": _shell(subject),
    }
    folder = "interleaving/" if subject.interleaving else ""
    files = {name: folder + file for name, file in _SERVER_LANGUAGES.items()} | {"Browser": "browser"}
    return {name: render_to_string(f"ingest/snippets/{file}.txt", context).strip() for name, file in files.items()}


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _rankings(subject: Subject) -> dict[str, list[str]]:
    return {variant: ["d2", "d1"] if at else ["d1", "d2"] for at, variant in enumerate(subject.variants)}


def _literals(subject: Subject, quote: Any) -> dict[str, Any]:
    return {
        "origin": quote(subject.origin),
        "key": quote(subject.key),
        "user": quote(_USER),
        "control": quote(subject.variants[0]),
        "challenger": quote(subject.variants[1]),
        "rankings": [(quote(variant), quote(ranking)) for variant, ranking in _rankings(subject).items()],
    }


def _shell(subject: Subject) -> dict[str, str]:
    attributes: dict[str, Any] = {"attributes": {}} if subject.targeted else {}
    words = {
        "api": f"{subject.origin}/api/v1",
        "user": _USER,
        "key": _json(subject.key),
        "assign": _json({"user_id": _USER, "experiments": [subject.key], "expose": True, **attributes}),
        "variant_path": f".assignments[{_json(subject.key)}].variant",
        "control": _json(subject.variants[0]),
        "teams": _json(subject.variants[:2]),
        "rankings": _json(_rankings(subject)),
    }
    return {name: shlex.quote(word) for name, word in words.items()}

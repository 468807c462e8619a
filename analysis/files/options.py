"""What a file cannot say about its own analysis, and the choices made when nobody says."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

from assignment.plan import Trigger
from ingest.errors import InputError
from ingest.mapping import Mapping

MAX_VARIANTS = 20
CONTROL_NAMES = ("control", "ctrl", "baseline", "base", "original", "default", "current", "old", "off", "holdout")


@dataclass(frozen=True, kw_only=True)
class Options:
    experiment: str | None = None
    control: str | None = None
    primary: str | None = None
    split: dict[str, float] | None = None
    trigger: Trigger | None = None
    credit: str | None = None
    plain: bool = False
    mapping: Mapping = field(default_factory=Mapping)


def choose_split(found: Collection[str], options: Options) -> dict[str, float]:
    """Each variant's expected share, with the control first."""
    if len(found) > MAX_VARIANTS:
        raise InputError(f"There are {len(found):,} variants, such as {listed(found)}; the limit is {MAX_VARIANTS}.")
    if not options.split:
        _refuse_respellings(found)
    split = options.split or dict.fromkeys(sorted(found), 1.0)
    if missing := set(found) - set(split):
        raise InputError(f"--split gives no share for {listed(missing)}.")
    if len(split) < 2:
        raise InputError(f"There is nothing to compare: the only variant is {listed(split)}.")
    control = options.control or _usual_control(split)
    if control not in split:
        raise InputError(f"--control names {control!r}, but the variants are {listed(split)}.")
    return {control: split[control]} | split


def listed(names: Collection[str], most: int = 20) -> str:
    return ", ".join(map(repr, sorted(names)[:most])) + (", …" if len(names) > most else "")


def _refuse_respellings(variants: Collection[str]) -> None:
    seen: dict[str, str] = {}
    for name in sorted(variants):
        if (first := seen.setdefault(unicodedata.normalize("NFKC", name).casefold().strip().rstrip("."), name)) != name:
            raise InputError(
                f"The variants {first!r} and {name!r} look like one. Spell it one way, or name both in --split."
            )


def _usual_control(variants: Collection[str]) -> str:
    by_name = {variant.casefold(): variant for variant in variants}
    return next((by_name[name] for name in CONTROL_NAMES if name in by_name), next(iter(variants)))

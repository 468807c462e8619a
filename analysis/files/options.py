"""What a file cannot say about its own analysis, and the choices made when nobody says."""

import shlex
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field

from msgspec.structs import replace

from analysis.result import Result
from assignment.plan import MAX_VARIANTS, Trigger
from ingest.errors import InputError
from ingest.mapping import Mapping

CONTROL_NAMES = (
    *("ctrl", "baseline", "incumbent", "production", "prod"),
    *("base", "original", "default", "current", "old", "off", "holdout"),
)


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
    control = options.control or _likely_controls(split)[0]
    if control not in split:
        raise InputError(f"--control names {control!r}, but the variants are {listed(split)}.")
    return {control: split[control]} | split


def noting_guess(result: Result, options: Options) -> Result:
    """The wrong control turns a verdict round, so a guess is owned up to in the verdict itself."""
    others = [name for name in _likely_controls(result.users) if name != result.control]
    if options.control or not others:
        return result
    note = (
        f"That {result.control} is the control is a guess. "
        f"If it is not, name the right one, as in --control {shlex.quote(others[0])}."
    )
    verdicts = {name: replace(verdict, reason=f"{verdict.reason} {note}") for name, verdict in result.verdicts.items()}
    return replace(result, verdicts=verdicts)


def listed(names: Collection[str], most: int = 20) -> str:
    return ", ".join(map(repr, sorted(names)[:most])) + (", …" if len(names) > most else "")


def _refuse_respellings(variants: Collection[str]) -> None:
    seen: dict[str, str] = {}
    for name in sorted(variants):
        if (first := seen.setdefault(unicodedata.normalize("NFKC", name).casefold().strip().rstrip("."), name)) != name:
            raise InputError(
                f"The variants {first!r} and {name!r} look like one. Spell it one way, or name both in --split."
            )


def _likely_controls(variants: Collection[str]) -> list[str]:
    """Those with the most telling kind of name, the likeliest first; with no such name, all."""
    names = {variant: variant.strip().casefold() for variant in variants}
    return (
        [variant for variant, name in names.items() if name == "control"]
        or [variant for usual in CONTROL_NAMES for variant, name in names.items() if name == usual]
        or [variant for variant, name in names.items() if "control" in name or "baseline" in name]
        or list(variants)
    )

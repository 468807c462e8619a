"""What all definitions share: strict fields, and errors that name a field by its path."""

import json
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Annotated, Any, TypeVar

import pydantic
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints
from pydantic_core import ErrorDetails

MAX_JSON_BYTES = 256 * 1024
MAX_JSON_DEPTH = 32

_MESSAGES = {
    "missing": "This is required.",
    "string_too_short": "This is required.",
    "extra_forbidden": "There is no such field.",
    "model_type": "Should be an object.",
    "dict_type": "Should be a JSON object.",
    "float_parsing": "Should be a number.",
    "int_parsing": "Should be a whole number.",
    "int_from_float": "Should be a whole number.",
    "string_pattern_mismatch": "Use letters, digits and . _ : - only, starting with a letter or digit.",
    "datetime_from_date_parsing": "Should be a date and time, such as 2026-03-01T09:00:00Z.",
}

Problems = Iterator[tuple[str, str]]


def _check_nested(value: object, depth: int = 0) -> None:
    if depth > MAX_JSON_DEPTH:
        raise ValueError(f"This is nested more than {MAX_JSON_DEPTH} levels deep.")
    if isinstance(value, str) and "\0" in value:
        raise ValueError("Text cannot hold a NUL character.")
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_nested(item, depth + 1)


def _storable(value: Any) -> Any:
    """Only what both databases can keep as JSON."""
    _check_nested(value)
    if len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) > MAX_JSON_BYTES:
        raise ValueError(f"This is larger than {MAX_JSON_BYTES // 1024} KB.")
    return value


Storable = AfterValidator(_storable)
Name = Annotated[str, StringConstraints(min_length=1, max_length=100), Storable]
Key = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[A-Za-z0-9][A-Za-z0-9._:-]*$")]
Positive = Annotated[float, Field(gt=0)]


class Strict(pydantic.BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, str_strip_whitespace=True, coerce_numbers_to_str=True
    )


S = TypeVar("S", bound=Strict)


def parse(model: type[S], raw: object, size_messages: Mapping[str, str] | None = None) -> S:
    """Raises a ValidationError whose keys are paths, such as `variants.1.weight`."""
    try:
        return model.model_validate(raw)
    except pydantic.ValidationError as error:
        raise ValidationError(dict(_problem(each, size_messages or {}) for each in error.errors())) from None


def refuse(*checks: Problems) -> None:
    if problems := dict(chain(*checks)):
        raise ValidationError(problems)


def request_body(model: type[Strict]) -> dict[str, Any]:
    """An endpoint's `openapi_extra`. The services validate the body, as they do a form's, so this only documents it."""
    schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
    parts = {name: schema[name] for name in ("properties", "required")}
    return {"requestBody": {"content": {"application/json": {"schema": parts}}}}


def _problem(error: ErrorDetails, size_messages: Mapping[str, str]) -> tuple[str, str]:
    path = ".".join(map(str, error["loc"])) or NON_FIELD_ERRORS
    if path in size_messages and error["type"] in ("too_short", "too_long"):
        return path, size_messages[path]
    if error["type"] == "value_error":
        return path, str(error["ctx"]["error"])
    return path, _MESSAGES.get(error["type"], error["msg"].replace("Input should", "Should") + ".")

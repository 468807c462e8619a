"""OpenFeature's remote evaluation protocol, version 0.3. A flag is an experiment, and its value a variant's key."""

from typing import Any

import msgspec
from ninja.errors import HttpError

from accounts.replies import Environ, Reply, Tagged
from assignment.serving.assign import AUTH
from assignment.serving.published import published
from tiebreak_sdk import Assignment, user_key

PATH = "/ofrep/v1/evaluate/flags"
_REASONS = {"split": "SPLIT", "override": "TARGETING_MATCH", "rollout": "STATIC", "paused": "DISABLED"}


class _Refusal(Exception):
    """Its arguments are the status, the protocol's error code and a message."""


def handle(environ: Environ, body: bytes) -> Reply:
    key = environ["PATH_INFO"][len(PATH) + 1 :]
    try:
        _authenticate(environ)
        user, context = _context(body)
        return _one(key, user, context) if key else _all(user, context).reply(environ)
    except _Refusal as refusal:
        status, code, details = refusal.args
        error = ({"key": key} if key else {}) | {"errorCode": code, "errorDetails": details}
        return Reply(msgspec.json.encode(error), status, (("WWW-Authenticate", "Bearer"),) if status == 401 else ())


def _authenticate(environ: Environ) -> None:
    try:
        if secret := environ.get("HTTP_X_API_KEY"):
            AUTH.check(secret)
        else:
            AUTH.from_header(environ)
    except HttpError as error:
        raise _Refusal(error.status_code, "GENERAL", error.message) from None


def _context(body: bytes) -> tuple[str, dict[str, Any]]:
    try:
        request = msgspec.json.decode(body, type=dict)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise _Refusal(400, "PARSE_ERROR", f"The body is not a JSON object: {error}") from None
    context = request.get("context", {})
    if not isinstance(context, dict):
        raise _Refusal(400, "INVALID_CONTEXT", "The context must be an object.")
    try:
        return user_key(context.get("targetingKey")), context
    except ValueError as error:
        raise _Refusal(400, "TARGETING_KEY_MISSING", f"targetingKey: {error}") from None


def _one(key: str, user: str, context: dict[str, Any]) -> Reply:
    assignment = published.get().definitions.assign(key, user, context)
    if assignment.reason == "unknown":
        raise _Refusal(404, "FLAG_NOT_FOUND", "No experiment with this key is running.")
    return Reply(msgspec.json.encode(_flag(key, assignment)))


def _all(user: str, context: dict[str, Any]) -> Tagged:
    definitions = published.get().definitions
    flags = [_flag(key, definitions.assign(key, user, context)) for key in definitions.experiments]
    return Tagged(msgspec.json.encode({"flags": flags}), msgspec.json.encode(context, order="sorted"))


def _flag(key: str, assignment: Assignment) -> dict[str, Any]:
    variant, params, _, reason, exposures = assignment
    # Metadata can hold nothing nested.
    metadata = {"reason": reason, "params": _text(dict(params)), "exposures": _text(dict(exposures))}
    # With no value, a provider returns the caller's default. The Python one needs a variant even then.
    flag = {"key": key, "variant": variant or "", "reason": _REASONS.get(reason, "UNKNOWN"), "metadata": metadata}
    return flag if variant is None else flag | {"value": variant}


def _text(value: object) -> str:
    return msgspec.json.encode(value).decode()

"""POST /api/v1/assign, apart from how the request arrives."""

from typing import Annotated, Any

import msgspec
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from accounts.auth import KeyAuth
from accounts.replies import Environ, Reply
from assignment.serving import exposures
from assignment.serving.published import published
from tiebreak_sdk import user_key

AUTH = KeyAuth("server")
NESTED = (dict, list)


def _flat(attributes: Any) -> Any:
    if isinstance(attributes, dict) and any(isinstance(value, NESTED) for value in attributes.values()):
        raise ValueError("Attributes are a flat map of texts, numbers and booleans.")
    return attributes


UserId = Annotated[str, BeforeValidator(user_key, json_schema_input_type=str | int)]
Attributes = Annotated[
    dict[str, Any] | None, BeforeValidator(_flat), Field(description="For targeting, and stored with the exposures.")
]


class AssignIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user_id: UserId
    attributes: Attributes = None
    experiments: list[str] | None = Field(None, description="By default, all that are running.")
    expose: bool = Field(False, description="Also log that the user saw these variants.")


class _Given(msgspec.Struct, gc=False):
    """Quicker than a dict, both to make and to encode."""

    variant: str | None
    bucket: int | None
    params: Any


def answer(call: AssignIn) -> Reply:
    found = published.get().definitions.assign_all(call.user_id, call.attributes, call.experiments)
    given = {key: _Given(each.variant, each.bucket, each.params) for key, each in found.items()}
    reply: dict[str, Any] = {"assignments": given}
    if call.expose:
        reply["logged"] = exposures.log_pairs(call.user_id, call.attributes, found.exposures)
    return Reply(msgspec.json.encode(reply))


def handle(environ: Environ, body: bytes) -> Reply:
    AUTH.from_header(environ)
    return answer(AssignIn.model_validate_json(body))

from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Router
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from accounts.auth import KeyAuth
from assignment import running
from assignment.serving import exposures
from tiebreak_sdk import user_key

router = Router()


def _flat(attributes: Any) -> Any:
    if isinstance(attributes, dict) and any(isinstance(value, dict | list) for value in attributes.values()):
        raise ValueError("Attributes are a flat map of texts, numbers and booleans.")
    return attributes


class AssignIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    user_id: Annotated[str, BeforeValidator(user_key, json_schema_input_type=str | int)]
    attributes: Annotated[dict[str, Any] | None, BeforeValidator(_flat)] = None
    experiments: list[str] | None = Field(None, description="By default, all that are running.")
    expose: bool = Field(False, description="Also log that the user saw these variants.")


class AssignmentOut(BaseModel):
    variant: str
    bucket: int
    params: dict[str, Any]


class AssignOut(BaseModel):
    assignments: dict[str, AssignmentOut]
    logged: bool = Field(False, description="Only with `expose`: whether the exposures are known to be on disk.")


@router.post("/assign", auth=KeyAuth("server"), response=AssignOut, exclude_unset=True, tags=["assignment"])
def assign(request: HttpRequest, body: AssignIn) -> dict[str, Any]:
    """The user's variant in each running experiment that they are in."""
    assignments = running.definitions.get().assign_all(body.user_id, body.experiments)
    reply: dict[str, Any] = {"assignments": {key: assigned._asdict() for key, assigned in assignments.items()}}
    if body.expose:
        reply["logged"] = exposures.log_assignments(body.user_id, body.attributes, assignments)
    return reply

"""POST /api/v1/interleave, apart from how the request arrives."""

from typing import Annotated, Any

import msgspec
from django.core.exceptions import ValidationError
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt

from accounts.replies import Environ, Reply
from assignment.plan import MAX_VARIANTS
from assignment.serving import exposures
from assignment.serving.assign import AUTH, Attributes, UserId
from assignment.serving.published import published
from tiebreak_sdk.interleaving import Mismatch, serve

MAX_K = 1000
MAX_RANKING = 10_000


def _id(value: Any) -> Any:
    if type(value) is int or (isinstance(value, str) and value.strip()):
        return value
    raise ValueError("An id must be text that is not empty, or a whole number.")


Id = Annotated[str | int, BeforeValidator(_id)]


class InterleaveIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    experiment: str
    user_id: UserId
    search_id: Id = Field(description="The id that the search and its clicks are logged with.")
    query: str
    rankings: dict[str, Annotated[list[Id], Field(max_length=MAX_RANKING)]] = Field(
        min_length=1, max_length=MAX_VARIANTS, description="Each ranker's document ids, with the incumbent's first."
    )
    k: StrictInt = Field(10, ge=1, le=MAX_K, description="Results from the top: 20 for the second page of ten.")
    attributes: Attributes = None


def answer(call: InterleaveIn) -> Reply:
    definitions = published.get().definitions
    try:
        served = serve(definitions, call.experiment, call.user_id, call.query, call.rankings, call.k, call.attributes)
    except Mismatch as mismatch:
        raise ValidationError(dict([mismatch.args])) from None
    merged: list[dict[str, Any]] = [served.exposure | {"search_id": call.search_id}] if served.exposure else []
    logged = exposures.log_pairs(call.user_id, call.attributes, served.holdout, *merged)
    reply = {"results": served.results, "teams": served.teams, "reason": served.reason, "logged": logged}
    return Reply(msgspec.json.encode(reply))


def handle(environ: Environ, body: bytes) -> Reply:
    AUTH.from_header(environ)
    return answer(InterleaveIn.model_validate_json(body))

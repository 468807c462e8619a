"""Why a user gets the variants that they get. It logs no exposure."""

from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, ConfigDict, Field

from assignment import running, services
from assignment.schema import Storable, Strict, parse
from tiebreak_sdk import Definitions, user_key


class Question(Strict):
    # The id and the attributes are judged exactly as they are sent.
    model_config = ConfigDict(str_strip_whitespace=False)

    user_id: Annotated[str, BeforeValidator(user_key, json_schema_input_type=str | int)]
    attributes: Annotated[dict[str, Any] | None, Storable] = None
    experiments: list[str] | None = Field(None, max_length=1000, description="By default, all that are served.")


class Explanation(NamedTuple):
    variant: str | None
    params: dict[str, Any]
    reason: str
    steps: list[dict[str, Any]]


def explain(raw: object) -> dict[str, Explanation]:
    question, document = parse(Question, raw), running.document()
    if holdout := services.running_holdout():
        document["experiments"].insert(0, running.entry(holdout, None))
    definitions = Definitions(document)
    keys = (
        [*definitions.experiments, *_live_interleavings(document)]
        if question.experiments is None
        else question.experiments
    )
    return {key: _explain(definitions, key, question) for key in keys}


def _live_interleavings(document: dict[str, Any]) -> list[str]:
    return [entry["key"] for entry in document["interleavings"] if entry["state"] != "stopped"]


def _explain(definitions: Definitions, key: str, question: Question) -> Explanation:
    asked = key, question.user_id, question.attributes
    found, steps = definitions.assign(*asked), definitions.explain(*asked)
    if interleaving := definitions.interleavings.get(key):
        found = interleaving.assign(question.user_id, question.attributes)
        found = found._replace(variant="interleaved", params={}) if found.reason == "split" else found
    return Explanation(found.variant, dict(found.params), found.reason, [step._asdict() for step in steps])

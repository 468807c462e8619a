"""The planner beside the experiment form, and the days left on a running experiment's page."""

import math
from typing import Any

import pydantic
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST, require_safe

from accounts.permissions import analyst_required
from analysis.models import Profiling
from analysis.planning import services
from analysis.planning.figure import power_curve
from analysis.planning.forecast import forecast
from analysis.planning.interleaving import outlook
from analysis.planning.outlook_words import OutlookWords
from analysis.planning.question import Question
from analysis.planning.words import describe
from assignment.forms import NEW, ExperimentForm
from assignment.models import Experiment
from ingest.errors import InputError

LABELS = {
    "mde": "Smallest effect",
    "preference": "Lead to find",
    "std": "Standard deviation",
    "weekly_users": "Users a week",
}


@require_POST
@analyst_required
def planner(request: HttpRequest) -> HttpResponse:
    try:
        context = _answer(request.POST)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        context = {"problem": f"{_label(str(first['loc'][0]))}: {first['msg'].replace('Input should', 'Should')}."}
    except ValidationError as error:
        path, messages = next(iter(error.message_dict.items()))
        context = {"problem": f"{_label(path)}: {messages[0]}"}
    except InputError as error:
        context = {"problem": str(error), "no_history": isinstance(error, services.NoHistory)}
    return render(request, "analysis/planning/answer.html", context)


@require_safe
def days_left(request: HttpRequest, key: str) -> HttpResponse:
    experiment = get_object_or_404(Experiment, key=key)
    try:
        left = services.remaining(experiment)
    except InputError:  # The workers are busy, and the page is whole without this.
        left = None
    context = {"experiment": experiment, "left": left, "over_a_year": left and left.days == math.inf}
    return render(request, "analysis/planning/remaining.html", context)


def _answer(typed: QueryDict) -> dict[str, Any]:
    experiment = services.draft(ExperimentForm(typed, NEW).definition())
    asked: dict[str, Any] = {
        name: text for name in Question.model_fields if (text := typed.get(f"plan-{name}", "").strip())
    }
    kind = (experiment.design["trigger"] or {}).get("kind")
    earlier = (
        services.earlier_trigger_rate(kind) if kind in ("flag", "rankings") and "trigger_rate" not in asked else None
    )
    question = Question.model_validate(asked | ({"trigger_rate": earlier[1]} if earlier else {}))
    model = services.model_of(experiment, question)
    if isinstance(model, Profiling):
        return {"job": model}
    if model.plan.interleaving:
        return {"outlook": OutlookWords(outlook(model))}
    answer = forecast(model)
    return {"answer": answer, "words": describe(answer, model), "figure": power_curve(answer), "earlier": earlier}


def _label(path: str) -> str:
    name = path.partition(".")[0]
    return LABELS.get(name, name.replace("_", " ").capitalize())

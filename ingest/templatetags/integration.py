from typing import Any

from django import template
from django.urls import reverse

from ingest import sample, snippets

register = template.Library()


@register.simple_tag(takes_context=True)
def integration(context: template.RequestContext, experiment: Any) -> dict[str, Any]:
    """What an experiment's "Integrate" section shows."""
    plan = experiment.analysis_plan()
    subject = snippets.Subject(
        origin=context.request.build_absolute_uri("/").removesuffix("/"),
        key=experiment.key,
        variants=[variant["key"] for variant in experiment.design["variants"]],
        trigger=(experiment.design.get("trigger") or {}).get("kind", ""),
        interleaving=experiment.is_interleaving,
        assigned_elsewhere=experiment.assigned_elsewhere,
        targeted=bool(experiment.design.get("targeting")),
        satisfied_seconds=plan.thresholds.satisfied_seconds,
    )
    query = {"variant": subject.variants, "trigger": subject.trigger}
    return {
        "waiting": not experiment.stopped_at and not sample.of_experiment(subject.key).exists(),
        "targeted": subject.targeted,
        "snippets": snippets.write(subject),
        "live_url": reverse("ingest:live", args=[subject.key], query=query),
    }

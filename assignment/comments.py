"""What people say about an experiment."""

from typing import Annotated, Any

from django import forms
from django.db import transaction
from pydantic import StringConstraints

from accounts import audit
from accounts.audit import Actor
from assignment.fields import DefinitionForm
from assignment.models import Comment, Experiment
from assignment.schema import Storable, Strict, parse


class CommentIn(Strict):
    text: Annotated[str, StringConstraints(min_length=1, max_length=10_000), Storable]


class CommentForm(DefinitionForm):
    text = forms.CharField(label="Comment", required=False, widget=forms.Textarea({"rows": 2, "id": "comment-text"}))


@transaction.atomic
def add_comment(experiment: Experiment, body: dict[str, Any], actor: Actor) -> Comment:
    comment = experiment.comments.create(text=parse(CommentIn, body).text, author=audit.actor_name(actor))
    audit.record(actor, "comment.create", experiment.key, {"text": comment.text})
    return comment


@transaction.atomic
def delete_comment(comment: Comment, actor: Actor) -> None:
    audit.record(actor, "comment.delete", comment.experiment.key, {"text": comment.text, "author": comment.author})
    comment.delete()

from django.urls import path

from analysis.ladder import views
from analysis.offline.pages import views as offline

urlpatterns = [
    path("ladder/", views.changes, name="ladder"),
    path("ladder/new/", views.edit, name="new_change"),
    path("ladder/<int:pk>/", views.detail, name="change"),
    path("ladder/<int:pk>/edit/", views.edit, name="edit_change"),
    path("ladder/<int:pk>/delete/", views.delete, name="delete_change"),
    path("ladder/<int:pk>/drop/", views.drop, name="drop_change"),
    path("ladder/<int:pk>/<slug:rung>/attach/", views.attach, name="attach"),
    path("ladder/<int:pk>/<slug:rung>/detach/", views.detach, name="detach"),
    path("ladder/<int:pk>/<slug:rung>/draft/", views.draft, name="draft_rung"),
    path("experiments/<str:key>/ladders/", views.of_experiment, name="experiment_ladders"),
    path("ladder/evaluations/", offline.evaluations, name="evaluations"),
    path("ladder/evaluations/new/<slug:tool>/", offline.new, name="new_evaluation"),
    path("ladder/evaluations/new/<slug:tool>/run/", offline.receive, name="run_evaluation"),
    path("ladder/evaluations/<int:pk>/", offline.detail, name="evaluation"),
    path("ladder/evaluations/<int:pk>/progress/", offline.progress, name="evaluation_progress"),
    path("ladder/evaluations/<int:pk>/delete/", offline.delete, name="delete_evaluation"),
    path("ladder/evaluations/<int:pk>/report.<slug:format>", offline.download, name="evaluation_file"),
]

from django.urls import path

from assignment import views
from assignment.custom import views as metric_views

app_name = "assignment"
urlpatterns = [
    # Not under experiments/, where it would hide an experiment with the key "new".
    path("new/", views.create, name="create"),
    path("experiments/<str:key>/", views.detail, name="detail"),
    path("experiments/<str:key>/edit/", views.edit, name="edit"),
    path("experiments/<str:key>/clone/", views.create, name="clone"),
    path("experiments/<str:key>/start/", views.start, name="start"),
    path("experiments/<str:key>/stop/", views.stop, name="stop"),
    path("experiments/<str:key>/delete/", views.delete, name="delete"),
    path("experiments/<str:key>/aa/", views.interleaving_aa, name="interleaving_aa"),
    path("experiments/<str:key>/follow-up/", views.follow_up, name="follow_up"),
    path("metrics/", metric_views.metric_list, name="metrics"),
    path("new-metric/", metric_views.create, name="create_metric"),
    path("metrics/<str:key>/", metric_views.detail, name="metric"),
    path("metrics/<str:key>/edit/", metric_views.edit, name="edit_metric"),
    path("metrics/<str:key>/archive/", metric_views.archive, {"archived": True}, name="archive_metric"),
    path("metrics/<str:key>/restore/", metric_views.archive, {"archived": False}, name="restore_metric"),
]

from django.urls import path

from assignment.allocation import views

app_name = "allocation"
urlpatterns = [
    path("allocation/", views.overview, name="overview"),
    path("allocation/explain/", views.explain_user, name="explain"),
    path("allocation/layers/", views.create_layer, name="create_layer"),
    path("allocation/layers/<str:key>/delete/", views.delete_layer, name="delete_layer"),
    path("allocation/holdouts/", views.create_holdout, name="create_holdout"),
    path("experiments/<str:key>/allocation/", views.change, name="change"),
    path("experiments/<str:key>/pause/", views.pause, name="pause"),
    path("experiments/<str:key>/resume/", views.resume, name="resume"),
    path("experiments/<str:key>/drop/", views.drop, name="drop"),
    path("experiments/<str:key>/rollout/", views.roll_out, name="roll_out"),
    path("experiments/<str:key>/rollback/", views.roll_back, name="roll_back"),
    path("experiments/<str:key>/overrides/", views.set_override, name="set_override"),
    path("experiments/<str:key>/overrides/remove/", views.remove_override, name="remove_override"),
]

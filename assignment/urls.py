from django.urls import path

from assignment import views

app_name = "assignment"
urlpatterns = [
    path("", views.experiment_list, name="list"),
    # Not under experiments/, where it would hide an experiment with the key "new".
    path("new/", views.create, name="create"),
    path("experiments/<str:key>/", views.detail, name="detail"),
    path("experiments/<str:key>/edit/", views.edit, name="edit"),
    path("experiments/<str:key>/start/", views.start, name="start"),
    path("experiments/<str:key>/stop/", views.stop, name="stop"),
    path("experiments/<str:key>/delete/", views.delete, name="delete"),
]

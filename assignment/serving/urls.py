from django.urls import path

from assignment.serving import views

urlpatterns = [
    path("api/features/<key>", views.features),
    path("ofrep/v1/evaluate/flags", views.flags),
    path("ofrep/v1/evaluate/flags/<key>", views.flags),
]

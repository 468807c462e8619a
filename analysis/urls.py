from django.urls import path

from analysis import views

app_name = "analysis"
urlpatterns = [
    path("experiments/<str:key>/results/", views.results, name="results"),
    path("experiments/<str:key>/results/progress/", views.progress, name="progress"),
    path("experiments/<str:key>/results/refresh/", views.refresh, name="refresh"),
]

from django.urls import path

from analysis.data_health import views

urlpatterns = [
    path("data/", views.page, name="data_health"),
    path("data/live/", views.live, name="data_health_live"),
    path("data/refresh/", views.refresh, name="data_health_refresh"),
]

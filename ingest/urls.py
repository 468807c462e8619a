from django.urls import path

from ingest import views

app_name = "ingest"
urlpatterns = [path("experiments/<str:key>/live/", views.live_events, name="live")]

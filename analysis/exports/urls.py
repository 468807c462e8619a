from django.urls import path

from analysis.exports import views

urlpatterns = [
    path("snapshots/<int:pk>/results.<slug:format>", views.results, name="export_results"),
    path("snapshots/<int:pk>/users/<slug:format>/", views.state, name="export_state"),
    path("snapshots/<int:pk>/users/<slug:format>/prepare/", views.prepare, name="export_prepare"),
    path("exports/<int:pk>/", views.download, name="export_download"),
]

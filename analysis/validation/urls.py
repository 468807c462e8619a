from django.urls import path

from analysis.validation import views

urlpatterns = [
    path("metric-checks/", views.page, name="metric_checks"),
    path("metric-checks/progress/", views.progress, name="metric_checks_progress"),
    path("metric-checks/run/", views.run, name="metric_checks_run"),
]

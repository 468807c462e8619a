from django.urls import path

from analysis import views
from analysis.alerts import views as alerts
from analysis.data_health import urls as data_health
from analysis.exports import urls as exports
from analysis.ladder import urls as ladder
from analysis.planning import views as planning
from analysis.review import views as review
from analysis.uploads import urls as uploads
from analysis.validation import urls as validation
from analysis.workspace import urls as workspace

app_name = "analysis"
urlpatterns = [
    path("experiments/<str:key>/results/", views.results, name="results"),
    path("experiments/<str:key>/results/progress/", views.progress, name="progress"),
    path("experiments/<str:key>/results/refresh/", views.refresh, name="refresh"),
    path("experiments/<str:key>/snapshots/<int:pk>/", views.snapshot, name="snapshot"),
    path("experiments/<str:key>/snapshots/<int:pk>/variants/<int:place>/", views.comparison, name="comparison"),
    path("experiments/<str:key>/days-left/", planning.days_left, name="days_left"),
    path("experiments/<str:key>/decision/", review.decision, name="decision"),
    path("review/", review.review, name="review"),
    path("alerts/", alerts.alerts, name="alerts"),
    path("alerts/test/", alerts.send_test, name="test_alert"),
    path("power/", planning.planner, name="planner"),
    *validation.urlpatterns,
    *data_health.urlpatterns,
    *exports.urlpatterns,
    *uploads.urlpatterns,
    *ladder.urlpatterns,
    *workspace.urlpatterns,
]

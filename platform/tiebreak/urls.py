from django.urls import include, path

from tiebreak import views
from tiebreak.api import api

urlpatterns = [
    path("api/v1/", api.urls),
    path("healthz", views.healthz, name="healthz"),
    path("", include("accounts.urls")),
    path("", include("ingest.urls")),
    path("", include("assignment.urls")),
    path("", include("assignment.allocation.urls")),
    path("", include("assignment.serving.urls")),
    path("", include("analysis.urls")),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error

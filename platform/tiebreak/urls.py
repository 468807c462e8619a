from django.urls import include, path

from analysis.workspace.views import experiment_list
from assignment import urls as assignment
from tiebreak import views
from tiebreak.api import api

urlpatterns = [
    path("api/v1/", api.urls),
    path("healthz", views.healthz, name="healthz"),
    path("", include("accounts.urls")),
    path("", include("ingest.urls")),
    # The list shows results, which `assignment` may not import, so it joins that app's pages here.
    path("", include(([path("", experiment_list, name="list"), *assignment.urlpatterns], assignment.app_name))),
    path("", include("assignment.allocation.urls")),
    path("", include("assignment.serving.urls")),
    path("", include("analysis.urls")),
]

handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error

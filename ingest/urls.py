from django.urls import path, re_path

from ingest import ubi_views, views
from ingest.rejections import views as rejected

app_name = "ingest"
urlpatterns = [
    path("experiments/<str:key>/live/", views.live_events, name="live"),
    path("data/rejections/", rejected.rejections, name="rejections"),
    path("data/rejections/download/", rejected.download, name="download_rejections"),
    path("data/rejections/retry/", rejected.retry, name="retry_rejections"),
    path("data/rejections/mend/", rejected.mend, name="mend_rejections"),
    re_path(r"^(?:ubi/(?P<key>[^/]+)/)?ubi_(?:queries|events)$", ubi_views.documents),
]

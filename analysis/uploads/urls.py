from django.urls import path

from analysis.uploads import views

urlpatterns = [
    path("imports/", views.imports, name="imports"),
    path("imports/<int:number>/", views.detail, name="import"),
    path("imports/<int:number>/undo/", views.undo, name="import_undo"),
    path("imports/upload/", views.receive, name="upload_receive"),
    path("imports/upload/<uuid:key>/", views.upload, name="upload"),
    path("imports/upload/<uuid:key>/progress/", views.progress, name="upload_progress"),
    path("imports/upload/<uuid:key>/discard/", views.discard, name="upload_discard"),
]

from django.urls import path

from analysis.workspace import views

urlpatterns = [
    path("experiments/<str:key>/checklist/", views.launch_checklist, name="checklist"),
    path("experiments/<str:key>/history/", views.history, name="history"),
    path("experiments/<str:key>/comments/", views.comment, name="comment"),
    path("experiments/<str:key>/comments/<int:number>/delete/", views.delete_comment, name="delete_comment"),
]

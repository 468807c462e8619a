from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from accounts import people_views, views

app_name = "accounts"
urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"),
    path("sign-in/<int:user_id>/<str:token>/", views.sign_in_by_link, name="link"),
    path("sign-in/<int:user_id>/<str:token>/password/", views.choose_password, name="choose_password"),
    path("sign-in/reset/", views.reset_password, name="reset"),
    path("sign-out/", LogoutView.as_view(), name="sign_out"),
    path("password/", views.change_password, name="password"),
    path("people/", people_views.people, name="people"),
    path("people/<int:user_id>/", people_views.person, name="person"),
    path("people/<int:user_id>/link/", people_views.new_link, name="new_link"),
    path("people/<int:user_id>/deactivate/", people_views.set_active, {"active": False}, name="deactivate"),
    path("people/<int:user_id>/reactivate/", people_views.set_active, {"active": True}, name="reactivate"),
    path("audit/", views.audit_trail, name="trail"),
    path("keys/", views.keys, name="keys"),
    path("keys/<int:key_id>/revoke/", views.revoke, name="revoke"),
]

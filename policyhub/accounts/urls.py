from allauth.account import views as allauth_views
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path
from rest_framework.routers import SimpleRouter

from policyhub.accounts import api, single_sign_on
from policyhub.accounts.permissions import public
from policyhub.accounts.views import account, audit, people
from policyhub.accounts.views.account import needs_local_password

# Only these of allauth's routes: it also has sign-up, password reset by mail and more.
_sign_in = [
    path("login/", public(allauth_views.login), name="account_login"),
    path("logout/", public(allauth_views.logout), name="account_logout"),
    path("2fa/authenticate/", public(mfa.authenticate), name="mfa_authenticate"),
    path("oidc/<slug:provider_id>/login/", single_sign_on.start, name="openid_connect_login"),
    path(
        "oidc/<slug:provider_id>/login/callback/",
        public(oidc.callback),
        name="openid_connect_callback",
    ),
    *(
        path(route, needs_local_password(view), name=name)
        for route, view, name in [
            ("password/", allauth_views.password_change, "account_change_password"),
            ("reauthenticate/", allauth_views.reauthenticate, "account_reauthenticate"),
            ("2fa/", account.back_to_account, "mfa_index"),
            ("2fa/reauthenticate/", mfa.reauthenticate, "mfa_reauthenticate"),
            ("2fa/activate/", totp.activate_totp, "mfa_activate_totp"),
            ("2fa/deactivate/", totp.deactivate_totp, "mfa_deactivate_totp"),
            ("2fa/codes/", codes.view_recovery_codes, "mfa_view_recovery_codes"),
            ("2fa/codes/new/", codes.generate_recovery_codes, "mfa_generate_recovery_codes"),
            ("2fa/codes/download/", codes.download_recovery_codes, "mfa_download_recovery_codes"),
        ]
    ),
]

urlpatterns = [
    path("accounts/", account.account, name="account"),
    path("accounts/", include(_sign_in)),
    path("accounts/tokens/new/", account.new_token, name="token-new"),
    path("accounts/tokens/new/<slug:key>/", account.show_new_token, name="token-made"),
    path("accounts/tokens/<int:pk>/revoke/", account.revoke_token, name="token-revoke"),
    path("people/", people.list_people, name="people"),
    path("people/tokens/", people.list_tokens, name="tokens"),
    path("people/new/", people.add, name="person-new"),
    path("people/password/<slug:key>/", people.new_password, name="person-password"),
    path("people/<int:pk>/", people.edit, name="person"),
    path("people/<int:pk>/activate/", people.set_active, {"active": True}, "person-activate"),
    path(
        "people/<int:pk>/deactivate/",
        people.set_active,
        {"active": False},
        "person-deactivate",
    ),
    path("people/<int:pk>/reset-sign-in/", people.reset_sign_in, name="person-reset"),
    path("audit/", audit.entries, name="audit"),
    path("audit/verify/", audit.verify, name="audit-verify"),
    path("audit/<int:pk>/", audit.entry, name="audit-entry"),
]

_router = SimpleRouter()
_router.register("people", api.People, "api-person")
_router.register("tokens", api.Tokens, "api-token")
_router.register("audit", api.AuditTrail, "api-audit")
api_urlpatterns = [path("", api.Caller.as_view(), name="api-caller"), *_router.urls]

from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path
from rest_framework.routers import SimpleRouter

from policyhub.accounts import account_pages, api, audit_pages, people_pages, single_sign_on
from policyhub.accounts.account_pages import needs_local_password
from policyhub.accounts.permissions import public

# Only these of allauth's routes: it also has sign-up, password reset by mail and more.
_sign_in = [
    path("login/", public(account.login), name="account_login"),
    path("logout/", public(account.logout), name="account_logout"),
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
            ("password/", account.password_change, "account_change_password"),
            ("reauthenticate/", account.reauthenticate, "account_reauthenticate"),
            ("2fa/", account_pages.back_to_account, "mfa_index"),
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
    path("accounts/", account_pages.account, name="account"),
    path("accounts/", include(_sign_in)),
    path("accounts/tokens/new/", account_pages.new_token, name="token-new"),
    path("accounts/tokens/new/<slug:key>/", account_pages.show_new_token, name="token-made"),
    path("accounts/tokens/<int:pk>/revoke/", account_pages.revoke_token, name="token-revoke"),
    path("people/", people_pages.list_people, name="people"),
    path("people/tokens/", people_pages.list_tokens, name="tokens"),
    path("people/new/", people_pages.add, name="person-new"),
    path("people/password/<slug:key>/", people_pages.new_password, name="person-password"),
    path("people/<int:pk>/", people_pages.edit, name="person"),
    path("people/<int:pk>/activate/", people_pages.set_active, {"active": True}, "person-activate"),
    path(
        "people/<int:pk>/deactivate/",
        people_pages.set_active,
        {"active": False},
        "person-deactivate",
    ),
    path("people/<int:pk>/reset-sign-in/", people_pages.reset_sign_in, name="person-reset"),
    path("audit/", audit_pages.entries, name="audit"),
    path("audit/verify/", audit_pages.verify, name="audit-verify"),
    path("audit/<int:pk>/", audit_pages.entry, name="audit-entry"),
]

_router = SimpleRouter()
_router.register("people", api.People, "api-person")
_router.register("tokens", api.Tokens, "api-token")
_router.register("audit", api.AuditTrail, "api-audit")
api_urlpatterns = [path("", api.Caller.as_view(), name="api-caller"), *_router.urls]

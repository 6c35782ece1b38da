from allauth.account import views as account
from django.urls import URLPattern, URLResolver, path

from policyhub.accounts import own_pages
from policyhub.accounts.permissions import public

urlpatterns: list[URLPattern | URLResolver] = [
    path("accounts/", own_pages.account, name="account"),
    path("accounts/login/", public(account.login), name="account_login"),
    path("accounts/logout/", public(account.logout), name="account_logout"),
    path("accounts/inactive/", public(account.account_inactive), name="account_inactive"),
]
api_urlpatterns: list[URLPattern | URLResolver] = []

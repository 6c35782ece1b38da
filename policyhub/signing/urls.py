from django.urls import path

from policyhub.signing import api, views

urlpatterns = [
    path("keys/", views.keys, name="keys"),
    path("keys/rotate/", views.rotate, name="keys-rotate"),
    path("keys/cancel/", views.cancel, name="keys-cancel"),
]

api_urlpatterns = [
    path("keys/", api.Keys.as_view()),
    path("keys/rotate/", api.Rotate.as_view()),
    path("keys/cancel/", api.Cancel.as_view()),
    path("keys/renew/", api.Renew.as_view()),
    path("keys/signatures/", api.Signatures.as_view()),
]

from django.urls import path

from policyhub.kits import api, views

urlpatterns = [
    path("kits/", views.kits, name="kits"),
    path("kits/download/<slug:key>/", views.download, name="kit-download"),
    path("kits/upload/", views.upload, name="installer-upload"),
]
api_urlpatterns = [path("kits/", api.Kits.as_view()), path("installers/", api.Installers.as_view())]
